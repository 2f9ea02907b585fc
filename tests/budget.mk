# The programs that tests/e2e/budget.bats and tests/e2e/sampling.bats profile.
BUDGET_PROGRAMS := $(addprefix $(BUILD)/tests/programs/budget/,steps shares product)

.PHONY: test-programs
test-programs: $(BUDGET_PROGRAMS)

$(BUILD)/tests/programs/budget/steps: tests/programs/budget/routines.c
$(BUILD)/tests/programs/budget/steps: BUDGET_LIBS := -l:liblapack.so.3 -pthread
$(BUILD)/tests/programs/budget/shares: BUDGET_LIBS := -lfftw3

$(BUDGET_PROGRAMS): $(BUILD)/%: %.c $(wildcard tests/programs/budget/*.h) tests/programs/core/support.h
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -O2 -g -o $@ $(filter %.c,$^) $(BUDGET_LIBS) \
		-l:libblas.so.3
