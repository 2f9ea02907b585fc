test-programs: $(BUILD)/tests/programs/showcase

$(BUILD)/tests/programs/showcase: tests/programs/html/showcase.c $(call with_uses,profile)
	@mkdir -p $(@D)
	$(COMPILE) -Itests/unit $(LDFLAGS) -o $@ $< $(filter %.o,$^) $(LIBS) -lcmocka
