# The programs of the trace's tests, built for each of the two MPI libraries.
TRACE_TESTS := $(BUILD)/tests/programs/trace

.PHONY: test-programs trace-programs
test-programs: trace-programs
trace-programs: $(TRACE_TESTS)/dots $(TRACE_TESTS)/second_node \
	$(foreach library,openmpi mpich,$(TRACE_TESTS)/$(library)/waits $(TRACE_TESTS)/$(library)/messages)

# gcc takes MPICH's MPI_STATUSES_IGNORE for an array of no elements.
TRACE_TEST_FLAGS = -std=gnu11 -O1 -g -Wall -Wextra -Wshadow -Wno-stringop-overflow $(WERROR)

$(TRACE_TESTS)/openmpi/%: tests/programs/trace/%.c
	@mkdir -p $(@D)
	mpicc.openmpi $(TRACE_TEST_FLAGS) -o $@ $<

$(TRACE_TESTS)/mpich/%: tests/programs/trace/%.c
	@mkdir -p $(@D)
	mpicc.mpich $(TRACE_TEST_FLAGS) -o $@ $<

$(TRACE_TESTS)/dots: tests/programs/trace/dots.c
	@mkdir -p $(@D)
	$(CC) $(TRACE_TEST_FLAGS) -o $@ $< -l:libblas.so.3

$(TRACE_TESTS)/second_node: tests/programs/trace/second_node.c $(call with_uses,profile)
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $< $(filter %.o,$^) $(LIBS)
