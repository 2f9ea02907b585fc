# Installing and packaging. docs/install.md describes the targets.
VERSION := 0.1
COMMIT_AND_TIME := $(shell tools/package/commit)
COMMIT := $(firstword $(COMMIT_AND_TIME))
SOURCE_DATE_EPOCH ?= $(lastword $(COMMIT_AND_TIME))
INCLUDES += -DPEAK_VERSION='"$(VERSION)"'

PACKAGE_TOOL = BUILD=$(BUILD) VERSION=$(VERSION) COMMIT=$(COMMIT) \
	SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) tools/package

.PHONY: install uninstall deb archive

# PREFIX and DESTDIR reach the script through the environment.
install: $(BUILD)/peak-bpf
	@$(PACKAGE_TOOL)/install

uninstall:
	@$(PACKAGE_TOOL)/install --undo

deb: $(BUILD)/peak-bpf
	@$(PACKAGE_TOOL)/deb

archive: $(BUILD)/portable/peak-bpf
	@$(PACKAGE_TOOL)/archive

STATIC_LIBS = $(filter-out -lZydis -lm -pthread,$(LIBS)) -lpcre2-8 -llzma -lbz2
ZYDIS_IMAGE = $(shell $(CC) -print-file-name=libZydis.so)

$(BUILD)/tools/package/zydis.o lint: INCLUDES += -DZYDIS_IMAGE='"$(ZYDIS_IMAGE)"'

$(BUILD)/portable/peak-bpf: tools/package/link-portable $(call with_uses,cli) \
		$(patsubst %.c,$(BUILD)/%.o,$(wildcard tools/package/*.c))
	@mkdir -p $(@D)
	@CC='$(CC)' ZYDIS_IMAGE=$(ZYDIS_IMAGE) $< $@ $(filter %.o,$^) $(STATIC_LIBS)

COMMIT_HEADER := $(BUILD)/gen/commit.h
COMMIT_DEFINITION := \#define PEAK_COMMIT "$(COMMIT)"
ifneq ($(COMMIT_DEFINITION),$(shell cat $(COMMIT_HEADER) 2>/dev/null))
.PHONY: $(COMMIT_HEADER)
endif

$(COMMIT_HEADER):
	@mkdir -p $(@D)
	@echo '$(COMMIT_DEFINITION)' >$@

$(BUILD)/src/cli/main.o lint: $(COMMIT_HEADER)
