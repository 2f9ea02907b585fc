test-programs: $(BUILD)/tests/programs/sleeper

$(BUILD)/tests/programs/sleeper: tests/programs/scale/sleeper.c
	@mkdir -p $(@D)
	gcc -O1 -g -fopenmp $(WARNINGS) -o $@ $<
