# The programs in tests/programs/sizes.
SIZES := $(BUILD)/tests/programs/sizes

test-programs: $(SIZES)/dial $(SIZES)/places

$(SIZES)/dial: tests/programs/sizes/dial.c tests/programs/core/support.h
	@mkdir -p $(@D)
	$(CORE_COMPILE) -o $@ $<

$(SIZES)/places: tests/programs/sizes/places.cpp
	@mkdir -p $(@D)
	g++ -Wall -Wextra $(WERROR) -O2 -g -Wl,-z,now -o $@ $< -l:libblas.so.3
