# The hook takes none of the user's flags: it must need nothing from the process that loads it.
$(BUILD)/gen/hook.so: src/hook/hook.c include/handshake.h
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(WARNINGS) -D_GNU_SOURCE -Iinclude -O2 -fPIC -ffreestanding \
		-fno-stack-protector -shared -nostdlib -s -Wl,-z,defs,-z,noexecstack -o $@ $<

INCLUDES += -DHOOK_IMAGE='"$(BUILD)/gen/hook.so"'
$(BUILD)/src/procs/hook.o: $(BUILD)/gen/hook.so
