# `make` builds build/peak-bpf. `make test`, `make lint`, `make fuzz` and `make bench` check it.
# `make install`, `make deb` and `make archive` deliver it.
BUILD ?= build
CLANG ?= clang
BPFTOOL ?= $(or $(shell command -v bpftool),/usr/sbin/bpftool)
CFLAGS ?= -O2 -g
LDFLAGS ?= -Wl,-z,now
WERROR ?=

PACKAGES := glib-2.0 libbpf libelf zlib jansson libdw libmicrohttpd ncursesw inih lua5.4
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes $(WERROR)
INCLUDES := -D_GNU_SOURCE -Isrc -Iinclude -isystem $(BUILD)/gen \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
COMPILE = $(CC) -std=gnu11 $(WARNINGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -MD -MP
LIBS := $(shell pkg-config --libs $(PACKAGES)) -lZydis -liberty -lm -pthread

# Each folder of src/ with the folders that it may use.
USES_base :=
USES_targets := base
USES_sites := targets base
USES_procs := base
USES_profile := base
USES_web := base
USES_report := advice web profile base
USES_capture := sites targets procs profile base
USES_monitor := profile base
USES_top := report $(USES_report)
USES_advice := profile base
USES_scale := report advice web procs sites targets profile base
USES_cli := advice scale capture report web monitor top $(USES_capture)

objects = $(patsubst %.c,$(BUILD)/%.o,$(wildcard $(foreach folder,$(1),src/$(folder)/*.c)))
with_uses = $(call objects,$(1) $(USES_$(1)))

.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

.PHONY: all clean
all: $(BUILD)/peak-bpf

$(BUILD)/peak-bpf: $(call with_uses,cli)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

# tests/unit/FOLDER/NAME.c tests src/FOLDER, and links with nothing that the folder may not use.
$(BUILD)/tests/unit/%: tests/unit/%.c $$(call with_uses,$$(*D))
	@mkdir -p $(@D)
	$(COMPILE) -Itests/unit $(LDFLAGS) -o $@ $< $(filter %.o,$^) $(LIBS) -lcmocka

clean:
	rm -rf $(BUILD)

include $(wildcard src/*/rules.mk tests/*.mk tools/*/rules.mk)
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
