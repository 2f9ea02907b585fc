/* What the user asked to profile: groups, names, globs and library!symbol selectors. */
#pragma once

#include "base/error.h"

struct targets;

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

struct targets *targets__new(void);
void targets__free(struct targets *targets);

/* `origin` is the option or variable that gave the list, for messages. */
bool targets__add_names(struct targets *targets, const char *list, const char *origin,
                        GError **error);
bool targets__add_groups(struct targets *targets, const char *list, const char *origin,
                         GError **error);
bool targets__add_file(struct targets *targets, const char *path, const char *origin,
                       GError **error);
void targets__add_default_groups(struct targets *targets);

/* Whether the MPI group, or any of its routines, is among the targets. */
bool targets__may_select_mpi(const struct targets *targets);

bool targets__is_empty(const struct targets *targets);

/* One line for the head of a report, owned by the caller. */
char *targets__describe(const struct targets *targets);

/* Every name and pattern once, groups expanded. The caller owns the array and its strings. */
GPtrArray *targets__expand(const struct targets *targets);

struct target_match {
    char *name; /* as the user or the group spells it; the caller frees it */
    bool named; /* selected by name or pattern, not only through a group */
};

/* Tells whether a function that `path` defines is a target. It remembers which named targets were
 * found, and the near misses of the others. `soname` may be NULL. */
bool targets__match(struct targets *targets, const char *path, const char *soname,
                    const char *symbol, struct target_match *match);

/* Whether anything was selected by name or pattern. Groups alone need no debug files. */
bool targets__has_names(const struct targets *targets);

/* One warning for each named target that never matched, with the likely spelling.
 * The caller owns the array and its strings. */
GPtrArray *targets__missing(const struct targets *targets);
