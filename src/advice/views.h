/* The summaries that rules read. Each is made once for all of them. */
#pragma once

#include "profile/breakdown.h"
#include "profile/mpi_summary.h"

struct library_facts {
    char implementation[sizeof(((struct mapped_library *)0)->implementation)]; /* "" if unknown */
    bool has_targets, is_program;
};

struct views {
    const struct summary *whole;
    const struct routine_summary **rows; /* for each of profile.routines; NULL if not used */
    struct library_facts *libraries;     /* for each of profile.libraries */
    struct breakdown *breakdown;
    struct mpi_summary *mpi; /* NULL if MPI was not profiled */
    GHashTable *ranks;       /* struct process -> struct mpi_rank_summary */
};

/* The caller owns the result, which must not outlive the summary. */
struct views *views__new(const struct summary *whole);
void views__free(struct views *views);

/* Whether the place is outside the profiled libraries. */
bool views__is_own(const struct views *views, const struct place *place);
