# Building and running the checks. docs/testing.md describes them.
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*/*.c))
FUZZERS := $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*/*.c))
FUZZ_SECONDS ?= 10
FUZZ_SEED ?= 1

# One instrumented build serves both the sanitized unit tests and the fuzzers.
SANITIZED = BUILD=$(BUILD)/sanitized CC=$(CLANG) \
	CFLAGS='-O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'

.PHONY: test test-programs unit-tests sanitized-unit-tests lint fuzz run-fuzzers

test:
	+BUILD=$(BUILD) tests/run --no-setup

# No test runs the benchmark, but it must keep compiling.
test-programs: bench-programs

unit-tests: $(UNIT_TESTS)

sanitized-unit-tests:
	$(MAKE) $(SANITIZED) unit-tests

lint: export LINT_C_FLAGS = $(WARNINGS) $(INCLUDES) -Itests/unit \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags ompi-c))
lint: export LINT_BPF_FLAGS = $(BPF_FLAGS) -DWITH_INSPECTION
lint: $(BUILD)/gen/peak.skel.h $(BUILD)/gen/inspecting.skel.h $(GROUP_LISTS)
	@tools/lint $(FILES)

fuzz:
	$(MAKE) $(SANITIZED) run-fuzzers

run-fuzzers: $(FUZZERS:%=run-fuzzer/%)

$(BUILD)/tests/fuzz/%: tests/fuzz/%.c $$(call with_uses,$$(*D))
	@mkdir -p $(@D)
	$(COMPILE) -Itests/unit -fsanitize=fuzzer $(LDFLAGS) -o $@ $< $(filter %.o,$^) $(LIBS)

# libFuzzer adds what it finds to the first folder, so the seeds stay as they are.
run-fuzzer/%: $(BUILD)/tests/fuzz/%
	@mkdir -p $<.corpus
	@$< -seed=$(FUZZ_SEED) -max_total_time=$(FUZZ_SECONDS) -timeout=20 -artifact_prefix=$<- \
		$<.corpus $(wildcard tests/fuzz/$*.seeds) >$<.log 2>&1 || { tail -n 60 $<.log; exit 1; }
	@echo "fuzz: $*: $$(grep -a '^Done' $<.log)"
