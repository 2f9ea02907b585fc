# The programs whose MPI traffic the tests know, built for each of the two libraries.
MPI_TESTS := $(BUILD)/tests/programs/mpi
MPI_TEST_FLAGS = -std=gnu11 -O2 -g -Wall -Wextra -Wshadow $(WERROR)
MPI_TEST_SOURCES := $(addprefix tests/programs/mpi/,traffic.c objects.c collectives.c)

.PHONY: test-programs mpi-capture-programs
test-programs: mpi-capture-programs
mpi-capture-programs: $(MPI_TESTS)/serial $(MPI_TESTS)/lookalike $(foreach library,openmpi mpich,\
	$(addprefix $(MPI_TESTS)/$(library)/,traffic wrapper.so ring1 ring2 ring3))

$(MPI_TESTS)/serial $(MPI_TESTS)/lookalike: $(MPI_TESTS)/%: tests/programs/mpi/%.c
	@mkdir -p $(@D)
	$(CC) $(MPI_TEST_FLAGS) -o $@ $<

$(MPI_TESTS)/%/traffic: $(MPI_TEST_SOURCES) tests/programs/mpi/traffic.h
	@mkdir -p $(@D)
	mpicc.$* $(MPI_TEST_FLAGS) -pthread -Wl,-z,lazy -o $@ $(MPI_TEST_SOURCES)

$(MPI_TESTS)/%/wrapper.so: tests/programs/mpi/wrapper.c
	@mkdir -p $(@D)
	mpicc.$* $(MPI_TEST_FLAGS) -shared -fPIC -o $@ $<

$(MPI_TESTS)/openmpi/ring%: tests/programs/mpi/ring.F90
	@mkdir -p $(@D)
	mpif90.openmpi -O2 -DBINDING=$* -o $@ $<

$(MPI_TESTS)/mpich/ring%: tests/programs/mpi/ring.F90
	@mkdir -p $(@D)
	mpif90.mpich -O2 -DBINDING=$* -o $@ $<
