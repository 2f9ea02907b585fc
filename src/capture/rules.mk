BPF_FLAGS := -target bpf -O2 -g -Wall -Wextra $(WERROR) -Iinclude -Ivmlinux/x86

$(BUILD)/gen/inspecting.bpf.o: BPF_VARIANT := -DWITH_INSPECTION
$(BUILD)/gen/peak.bpf.o $(BUILD)/gen/inspecting.bpf.o: bpf/peak.bpf.c $(wildcard bpf/*.h include/*.h vmlinux/*/*.h)
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) $(BPF_VARIANT) -c -o $@.full $<
	$(BPFTOOL) gen object $@ $@.full

$(BUILD)/gen/%.skel.h: $(BUILD)/gen/%.bpf.o
	$(BPFTOOL) gen skeleton $< name $*_bpf > $@

$(call objects,capture): | $(BUILD)/gen/peak.skel.h $(BUILD)/gen/inspecting.skel.h
