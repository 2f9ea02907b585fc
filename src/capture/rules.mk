BPF_FLAGS := -target bpf -O2 -g -Wall -Wextra $(WERROR) -Iinclude -Ivmlinux/x86

$(BUILD)/gen/peak.bpf.o: bpf/peak.bpf.c $(wildcard bpf/*.h include/*.h vmlinux/*/*.h)
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -c -o $@.full $<
	$(BPFTOOL) gen object $@ $@.full

$(BUILD)/gen/peak.skel.h: $(BUILD)/gen/peak.bpf.o
	$(BPFTOOL) gen skeleton $< name peak_bpf > $@

$(call objects,capture): | $(BUILD)/gen/peak.skel.h
