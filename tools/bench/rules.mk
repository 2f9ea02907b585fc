# `make bench` runs every section; `make bench SECTIONS='calls fixed' ROUNDS=5` runs some, for longer.
BENCH := $(BUILD)/tools/bench
BENCH_SOURCES := tools/bench/programs
BENCH_PROGRAMS := $(addprefix $(BENCH)/,calls loop burst idle observe crowd)
BENCH_GENERATORS := $(BENCH)/cluster $(BENCH)/big_trace
BENCH_COMPILE = $(CC) -std=gnu11 $(INCLUDES) $(WARNINGS) -O2 -g -pthread

.PHONY: bench bench-programs
bench: bench-programs
	@BUILD=$(BUILD) tools/bench/run $(SECTIONS)

# The mpi section runs beside the tests' wrapper.
bench-programs: $(BUILD)/peak-bpf $(BENCH_PROGRAMS) $(BENCH_GENERATORS) $(BENCH)/ping_pong \
	$(MPI_TESTS)/openmpi/wrapper.so

$(BENCH)/calls $(BENCH)/loop $(BENCH)/burst: $(BENCH_SOURCES)/workers.c
$(BENCH)/calls: $(BENCH_SOURCES)/pair.c src/capture/link_multi.c
$(BENCH)/calls: BENCH_LIBS := -l:libblas.so.3 -lfftw3 -lbpf
$(BENCH)/loop: $(BENCH)/libmetered.so $(BENCH_SOURCES)/timers.c
$(BENCH)/loop: BENCH_LIBS := -L$(BENCH) -lmetered -Wl,-rpath,'$$ORIGIN' -lm -lglib-2.0
$(BENCH)/burst: src/capture/policy.h
$(BENCH)/burst: BENCH_LIBS := -l:libblas.so.3
$(BENCH)/idle: BENCH_LIBS := -Wl,--no-as-needed -l:libblas.so.3 -l:liblapack.so.3 -lfftw3 \
	-l:libscalapack-openmpi.so.2.2
$(BENCH)/observe: BENCH_LIBS := -lbpf
$(BENCH)/crowd: BENCH_LIBS := -l:libblas.so.3 -l:liblapack.so.3

$(BENCH_PROGRAMS): $(BENCH)/%: $(BENCH_SOURCES)/%.c $(wildcard $(BENCH_SOURCES)/*.h)
	@mkdir -p $(@D)
	$(BENCH_COMPILE) -o $@ $(filter %.c,$^) $(BENCH_LIBS)

$(BENCH)/libmetered.so: $(BENCH_SOURCES)/metered_blas.c $(BENCH_SOURCES)/meter.h
	@mkdir -p $(@D)
	$(BENCH_COMPILE) -shared -fPIC -o $@ $<

$(BENCH_GENERATORS): $(BENCH)/%: $(BENCH_SOURCES)/%.c $(call with_uses,profile)
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $< $(filter %.o,$^) $(LIBS)

$(BENCH)/ping_pong: $(BENCH_SOURCES)/ping_pong.c
	@mkdir -p $(@D)
	mpicc.openmpi $(MPI_TEST_FLAGS) -o $@ $<
