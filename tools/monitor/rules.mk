# The load for the monitor's benchmark.
bench-programs: $(BUILD)/tools/bench/crowd

$(BUILD)/tools/bench/crowd: tools/bench/programs/crowd.c tools/bench/programs/bench.h
	@mkdir -p $(@D)
	$(BENCH_COMPILE) -o $@ $< -l:libblas.so.3 -l:liblapack.so.3
