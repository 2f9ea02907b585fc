#include "targets/stem.h"

#include <string.h>

/* Each is a stem without its first letter, so "zasum" stands for dzasum and "damax" for idamax. */
static const char *const hot_blas[] = {
    "asum",  "casum", "zasum", "nrm2", "cnrm2", "znrm2", "samax", "damax", "camax", "zamax", "axpy",
    "axpby", "copy",  "swap",  "scal", "sscal", "dscal", "dot",   "dotc",  "dotu",  "rot",   "srot",
    "drot",  "rotg",  "rotm",  "gemv", "gbmv",  "ger",   "gerc",  "geru",  "symv",  "hemv",  "spmv",
    "hpmv",  "syr",   "her",   "syr2", "her2",  "spr",   "hpr",   "spr2",  "hpr2",  "trmv",  "trsv",
    "tpmv",  "tpsv",  "tbsv",  "gemm", "syrk",  "herk",  "trmm",  "trsm",  NULL};

/* Copies and swaps inside blocked loops, recursive panels, and solves with a kept factor. */
static const char *const hot_lapack[] = {
    "lacpy", "laset", "lascl", "laswp", "lange", "lanst", "rot",  "getrf2", "potrf2", "getrs",
    "potrs", "gbtrs", "gttrs", "pttrs", "gtts2", "ptts2", "gtsv", "getc2",  "gesc2",  NULL};

/* Polling, and what small messages go through. */
static const char *const hot_mpi[] = {
    "MPI_Test",    "MPI_Testany",  "MPI_Testall",   "MPI_Testsome", "MPI_Iprobe", "MPI_Improbe",
    "MPI_Send",    "MPI_Recv",     "MPI_Isend",     "MPI_Irecv",    "MPI_Wait",   "MPI_Waitall",
    "MPI_Waitany", "MPI_Sendrecv", "MPI_Allreduce", "MPI_Bcast",    NULL};

enum fftw_operation {
    FFTW_PLAN,
    FFTW_EXECUTE,
    FFTW_DESTROY,
};

static enum fftw_operation fftw_operation(const char *stem)
{
    if (strstr(stem, "_execute"))
        return FFTW_EXECUTE;
    return strstr(stem, "_destroy") ? FFTW_DESTROY : FFTW_PLAN;
}

/* Its letter follows "fftw" in C, and precedes it in Fortran. */
unsigned stem__fftw_precision(const char *stem)
{
    bool in_c = stem[0] == 'f';
    const char *letters = in_c ? "_flq" : "dslq";

    return strchr(letters, stem[in_c ? strlen("fftw") : 0]) - letters;
}

/* Planners call more general planners, and the MPI and some Fortran executors call other executors.
 * The space keeps these families apart from any symbol. */
static const char *fftw_family(const char *stem)
{
    static const char *const families[][3] = {
        {"fftw plan", "fftw execute", "fftw destroy"},
        {"fftwf plan", "fftwf execute", "fftwf destroy"},
        {"fftwl plan", "fftwl execute", "fftwl destroy"},
        {"fftwq plan", "fftwq execute", "fftwq destroy"},
    };

    return families[stem__fftw_precision(stem)][fftw_operation(stem)];
}

const char *stem__family(enum group group, const char *stem)
{
    if (group == GROUP_FFTW)
        return fftw_family(stem);
    /* Row-major cblas_?gerc conjugates a copy of the vector and calls ?geru. */
    if (group == GROUP_BLAS && strcmp(stem + 1, "gerc") == 0)
        return stem[0] == 'c' ? "cgeru" : "zgeru";
    /* Open MPI's calls MPI_Sendrecv. */
    if (strcmp(stem, "MPI_Sendrecv_replace") == 0)
        return "MPI_Sendrecv";
    /* pdgemr2d_ calls Cpdgemr2d. */
    return stem[0] == 'C' ? stem + 1 : stem;
}

bool stem__likely_hot(enum group group, const char *stem)
{
    switch (group) {
    case GROUP_BLAS:
        return g_strv_contains(hot_blas, stem + 1);
    case GROUP_LAPACK:
        return g_strv_contains(hot_lapack, stem + 1);
    case GROUP_FFTW:
        return fftw_operation(stem) == FFTW_EXECUTE;
    case GROUP_MPI:
        return g_strv_contains(hot_mpi, stem);
    default:
        return false;
    }
}

/* The Schur drivers take a function that selects eigenvalues. */
bool stem__calls_back(enum group group, const char *stem)
{
    return group == GROUP_LAPACK &&
           (g_str_has_prefix(stem + 1, "gees") || g_str_has_prefix(stem + 1, "gges"));
}
