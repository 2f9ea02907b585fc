/* The built-in groups, and the spellings of their routines. */
#pragma once

#include <glib.h>
#include <stdbool.h>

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

/* How a spelling takes its arguments. */
enum convention {
    CONVENTION_FORTRAN,
    CONVENTION_C,
    CONVENTION_CBLAS,
    CONVENTION_LAPACKE,
    CONVENTION_LAPACKE_WORK,
    CONVENTION_OTHER,
};

/* What the built-in groups know of a symbol, whether or not its group was selected. */
struct group_member {
    const char *group;  /* "BLAS", "LAPACK", "FFTW", "PBLAS", "ScaLAPACK" or "MPI" */
    const char *family; /* shared by all spellings and forwarding layers of one logical call */
    int spelling;       /* among aliases at one address, the lowest names the row */
    bool likely_hot;    /* programs often call it millions of times */
    bool calls_back;    /* it runs a function that its caller supplies */
    const char *stem;   /* as in the group's list */
    enum convention convention;
    bool is_wide;  /* its name says that its integers have 64 bits */
    bool is_clone; /* the compiler may have changed its arguments */
};

/* Strings in `member` are static or interned. */
bool groups__find(const char *symbol, struct group_member *member);

const char *groups__name(enum group group);

/* Takes any letter case, and CBLAS and LAPACKE. */
enum group groups__by_name(const char *name);

enum group groups__of_symbol(const char *symbol);

/* Appends the usual spelling of each routine in each of its interfaces. `names` owns them. */
void groups__list(enum group group, GPtrArray *names);
