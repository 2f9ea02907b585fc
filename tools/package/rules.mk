# Installing and packaging. docs/install.md describes the targets.
VERSION := 0.1
COMMIT := $(shell tools/package/commit)
INCLUDES += -DPEAK_VERSION='"$(VERSION)"'

PACKAGE_TOOL = BUILD=$(BUILD) VERSION=$(VERSION) COMMIT=$(COMMIT) tools/package

.PHONY: install uninstall

# PREFIX and DESTDIR reach the script through the environment.
install: $(BUILD)/peak-bpf
	@$(PACKAGE_TOOL)/install

uninstall:
	@$(PACKAGE_TOOL)/install --undo

COMMIT_HEADER := $(BUILD)/gen/commit.h
COMMIT_DEFINITION := \#define PEAK_COMMIT "$(COMMIT)"
ifneq ($(COMMIT_DEFINITION),$(shell cat $(COMMIT_HEADER) 2>/dev/null))
.PHONY: $(COMMIT_HEADER)
endif

$(COMMIT_HEADER):
	@mkdir -p $(@D)
	@echo '$(COMMIT_DEFINITION)' >$@

$(BUILD)/src/cli/main.o lint: $(COMMIT_HEADER)
