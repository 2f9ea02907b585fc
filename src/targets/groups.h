/* The built-in groups, as the rest of this folder sees them. groups__find is in targets.h. */
#pragma once

#include "targets/targets.h"

enum group {
    GROUP_BLAS,
    GROUP_LAPACK,
    GROUP_FFTW,
    GROUP_PBLAS,
    GROUP_SCALAPACK,
    GROUP_MPI,
    GROUP_COUNT,
    GROUP_NONE = GROUP_COUNT,
};

const char *groups__name(enum group group);

/* Takes any letter case, and CBLAS and LAPACKE. */
enum group groups__by_name(const char *name);

enum group groups__of_symbol(const char *symbol);

/* Appends the usual spelling of each routine in each of its interfaces. `names` owns them. */
void groups__list(enum group group, GPtrArray *names);
