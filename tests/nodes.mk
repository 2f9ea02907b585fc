# The MPI program of tests/e2e/many_nodes.bats, for each library.
NODES_RINGS := $(addprefix $(BUILD)/tests/programs/nodes/ring-,ompi-c mpich)

test-programs: $(NODES_RINGS)

$(NODES_RINGS): $(BUILD)/tests/programs/nodes/ring-%: tests/programs/nodes/ring.c
	@mkdir -p $(@D)
	$(CC) -O2 -g -Wall -Wextra $(WERROR) $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $*)) \
		-o $@ $< $(shell pkg-config --libs-only-L --libs-only-l $*) -l:libblas.so.3
