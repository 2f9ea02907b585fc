# Each sample's source becomes the body of a C array, with a 0 at its end.
SCALE_SAMPLES := $(patsubst src/scale/samples/%,$(BUILD)/gen/scale/%.inc,\
	$(wildcard src/scale/samples/*.c))

$(BUILD)/gen/scale/%.inc: src/scale/samples/%
	@mkdir -p $(@D)
	{ od -An -v -td1 $< | sed 's/[0-9][0-9]*/&,/g' && echo 0; } >$@

$(BUILD)/src/scale/samples.o lint: $(SCALE_SAMPLES)

# The kernels that measure the machine must not depend on how we are built.
$(BUILD)/src/scale/speed.o: override CFLAGS += -O2 -ffp-contract=fast
