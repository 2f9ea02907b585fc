test-programs: $(BUILD)/tests/programs/monitor/exchange

$(BUILD)/tests/programs/monitor/exchange: tests/programs/monitor/exchange.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(WARNINGS) -O2 $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I mpich)) \
		-o $@ $< -lmpich
