# The programs that the tests of hazards, faults and kernels profile.
HAZARDS := $(BUILD)/tests/programs/hazards
HAZARD_FLAGS = -O2 -g -fPIC -D_GNU_SOURCE -Wall -Wextra -Wshadow $(WERROR) -MD -MP
HAZARD_BLAS := -Wl,--no-as-needed -l:libblas.so.3
HAZARD_LAPACK := $(HAZARD_BLAS) -l:liblapack.so.3
HAZARD_MPI_FLAGS = -DOMPI_SKIP_MPICXX $(patsubst -I%,-isystem %,$(shell pkg-config --cflags ompi-c))
HAZARD_MPI = $(shell pkg-config --libs ompi-c) -l:libscalapack-openmpi.so.2.2

hazard_objects = $(patsubst %,$(HAZARDS)/%.o,$(1))
HAZARD_C_PROGRAMS := $(addprefix $(HAZARDS)/,job bare odd ambiguous grid)
HAZARD_CXX_PROGRAMS := $(addprefix $(HAZARDS)/,ordinary callbacks xerbla mpi_handler async_cancel)
HAZARD_PLUGINS := $(addprefix $(HAZARDS)/,xerbla.so mpi_handler.so)
HAZARD_GPU_LIBRARIES := $(addprefix $(HAZARDS)/,libcublas.so.12 librocblas.so.4)

.PHONY: test-programs hazard-programs
test-programs: hazard-programs
hazard-programs: $(HAZARD_C_PROGRAMS) $(HAZARD_CXX_PROGRAMS) $(HAZARD_PLUGINS) \
	$(HAZARD_GPU_LIBRARIES) $(HAZARDS)/other_blas.so $(HAZARDS)/goroutines

$(HAZARDS)/job: $(call hazard_objects,lifecycle interrupt)
$(HAZARDS)/bare: $(call hazard_objects,lifecycle)
$(HAZARDS)/odd: $(call hazard_objects,odd odd_code)
$(HAZARDS)/ambiguous: $(call hazard_objects,ambiguous odd_code lifecycle)
$(HAZARDS)/grid: $(call hazard_objects,grid)
$(HAZARDS)/ordinary: $(call hazard_objects,ordinary)
$(HAZARDS)/async_cancel: $(call hazard_objects,async_cancel)
$(HAZARDS)/callbacks: $(call hazard_objects,callbacks escape)
$(HAZARDS)/xerbla $(HAZARDS)/xerbla.so: $(call hazard_objects,xerbla escape)
$(HAZARDS)/mpi_handler: $(call hazard_objects,mpi_handler grid)
$(HAZARDS)/mpi_handler.so: $(call hazard_objects,mpi_handler)

$(addprefix $(HAZARDS)/,job odd async_cancel): HAZARD_LIBS = $(HAZARD_BLAS)
$(addprefix $(HAZARDS)/,ordinary callbacks xerbla xerbla.so): HAZARD_LIBS = $(HAZARD_LAPACK)
$(addprefix $(HAZARDS)/,grid mpi_handler mpi_handler.so): HAZARD_LIBS = $(HAZARD_MPI)
$(call hazard_objects,grid mpi_handler): HAZARD_FLAGS += $(HAZARD_MPI_FLAGS)

$(HAZARD_C_PROGRAMS): $(HAZARDS)/steps.o
	$(CC) -rdynamic -pthread -o $@ $^ $(HAZARD_LIBS)

$(HAZARD_CXX_PROGRAMS): $(HAZARDS)/steps.o
	$(CXX) -rdynamic -pthread -o $@ $^ $(HAZARD_LIBS)

$(HAZARD_PLUGINS):
	$(CXX) -shared -o $@ $^ $(HAZARD_LIBS)

$(HAZARD_GPU_LIBRARIES): $(HAZARDS)/gpu_blas.o
	$(CC) -shared -Wl,-soname,$(@F) -o $@ $<

$(HAZARDS)/other_blas.so: $(HAZARDS)/other_blas.o
	$(CC) -shared -Wl,-soname,libblas.so.3 -o $@ $<

$(HAZARDS)/goroutines: tests/programs/hazards/goroutines.go
	@mkdir -p $(@D)
	GOCACHE=$(abspath $(BUILD))/go-cache GOPATH=$(abspath $(BUILD))/go-path CGO_ENABLED=1 \
		go build -o $@ $<

$(HAZARDS)/%.o: tests/programs/hazards/%.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(HAZARD_FLAGS) -c -o $@ $<

$(HAZARDS)/%.o: tests/programs/hazards/%.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(HAZARD_FLAGS) -c -o $@ $<

$(HAZARDS)/%.o: tests/programs/hazards/%.S
	@mkdir -p $(@D)
	$(CC) -c -o $@ $<
