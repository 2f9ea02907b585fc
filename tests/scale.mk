test-programs: $(BUILD)/tests/programs/sleeper $(BUILD)/tests/programs/multiplier

$(BUILD)/tests/programs/sleeper: tests/programs/scale/sleeper.c
	@mkdir -p $(@D)
	gcc -O1 -g -fopenmp $(WARNINGS) -o $@ $<

$(BUILD)/tests/programs/multiplier: tests/programs/scale/multiplier.c
	@mkdir -p $(@D)
	$(CC) -O1 -g $(WARNINGS) -o $@ $< -l:libblas.so.3
