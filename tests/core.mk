# The programs in tests/programs/core. They take none of the user's flags: the tests depend on what
# the compiler makes of them.
CORE := $(BUILD)/tests/programs/core
CORE_SOURCE := tests/programs/core
CORE_COMPILE = $(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -O2 -g
CORE_HEADERS := $(wildcard $(CORE_SOURCE)/*.h)
REFERENCE_BLAS_ARCHIVE = /usr/lib/$(shell $(CC) -print-multiarch)/blas/libblas.a

test-programs: $(BUILD)/demo $(addprefix $(CORE)/,puppet stopwatch layers fft fft_fortran small \
	small_static overloads libwork.so)

$(CORE)/puppet $(CORE)/small: CORE_LIBS = -l:libblas.so.3
$(CORE)/stopwatch: CORE_LIBS = -L$(CORE) -lwork -l:libblas.so.3 -Wl,-z,now
$(CORE)/fft: CORE_LIBS = -lfftw3 -lfftw3f
$(CORE)/small $(CORE)/small_static: CORE_COMPILE += -O0
$(CORE)/stopwatch: $(CORE)/libwork.so

$(CORE)/%: $(CORE_SOURCE)/%.c $(CORE_HEADERS)
	@mkdir -p $(@D)
	$(CORE_COMPILE) -o $@ $< $(CORE_LIBS) -lm -pthread

$(CORE)/small_static: $(CORE_SOURCE)/small.c $(CORE_HEADERS)
	@mkdir -p $(@D)
	$(CORE_COMPILE) -static -o $@ $< $(REFERENCE_BLAS_ARCHIVE)

$(CORE)/libwork.so: $(CORE_SOURCE)/work.c $(CORE_HEADERS)
	@mkdir -p $(@D)
	$(CORE_COMPILE) -fPIC -fsemantic-interposition -shared -Wl,-z,now -o $@ $<

$(CORE)/overloads: $(CORE_SOURCE)/overloads.cpp
	@mkdir -p $(@D)
	$(CXX) -Wall -Wextra $(WERROR) -O0 -o $@ $<

$(CORE)/fft_fortran: $(CORE_SOURCE)/fft_fortran.f90
	@mkdir -p $(@D)
	gfortran -Wall $(WERROR) -O2 -o $@ $< -lfftw3
