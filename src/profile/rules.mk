# The generator for the benchmark of merging.
bench-programs: $(BUILD)/tools/bench/cluster

$(BUILD)/tools/bench/cluster: tools/bench/programs/cluster.c $(call with_uses,profile)
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $< $(filter %.o,$^) $(LIBS)
