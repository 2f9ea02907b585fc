/* The traced calls of one MPI launch, with each receive tied to its send and each collective call
 * to those of the other ranks. What cannot be told for certain is left unmatched. */
#pragma once

#include "advice/roles.h"
#include "profile/mpi_launches.h"
#include "profile/trace.h"

#define NO_INDEX UINT32_MAX

/* Later than any time, and still safe to add to. */
#define NEVER (TRACE_LATEST_NS * 8)

/* An MPI call that starts or completes an operation. Times are by its rank's clock. */
struct step {
    int64_t start_ns, end_ns;
    uint32_t site;
    int tid;
};

/* A send, receive, probe or collective call. */
struct operation {
    int64_t bytes;
    uint32_t rank;         /* index into world.ranks */
    uint32_t posted, done; /* into world.steps; `done` is NO_INDEX if that was not seen */
    uint32_t comm;         /* into world.comms */
    int32_t own, peer;     /* ranks in it; the peer of a collective is its root */
    int32_t tag;
    uint32_t match;   /* the send or receive, or a collective's meeting; NO_INDEX if none */
    uint8_t role;     /* never ROLE_EXCHANGE, which makes two operations */
    bool is_void;     /* it was cancelled */
    bool is_doubtful; /* it may have been */
};

/* One collective call of all the ranks of a communicator. */
struct meeting {
    uint32_t size, arrived;
    uint32_t first; /* the operation of its lowest rank */
};

struct comm {
    uint32_t size;
    GArray *members;                    /* uint32_t: the ranks that are known to have it */
    GArray *meetings[COLLECTIVE_ROLES]; /* uint32_t: the nth call of a role; NULL if none */
};

struct world_rank {
    const struct process *process;
    uint32_t clock;                          /* those of one run are the same */
    uint32_t first_operation, end_operation; /* in the order of their posting */
    uint32_t first_step, end_step;
    int64_t sends_known_ns; /* every send that it began before then is among the operations */
    const char *obstacle;   /* why some of its calls cannot be matched; NULL if all can */
};

struct world {
    const struct profile *profile;
    GArray *ranks;      /* struct world_rank */
    GArray *steps;      /* struct step */
    GArray *operations; /* struct operation */
    GArray *comms;      /* struct comm; the first is MPI_COMM_WORLD */
    GArray *meetings;   /* struct meeting */
    struct clocks *clocks;
    uint64_t receives, matched;
    uint64_t anonymous; /* operations on communicators that have no identity */
};

#define WORLD_AT(world, list, type, index) (&g_array_index((world)->list, struct type, index))
#define RANK_AT(world, index) WORLD_AT(world, ranks, world_rank, index)
#define STEP_AT(world, index) WORLD_AT(world, steps, step, index)
#define OPERATION_AT(world, index) WORLD_AT(world, operations, operation, index)
#define COMM_AT(world, index) WORLD_AT(world, comms, comm, index)
#define MEETING_AT(world, index) WORLD_AT(world, meetings, meeting, index)

static inline bool operation__is_send(const struct operation *operation)
{
    return operation->role == ROLE_SEND || operation->role == ROLE_SYNCHRONOUS_SEND;
}

/* The caller owns the result, which must not outlive the profile. */
struct world *world__new(const struct profile *profile, const struct mpi_launch *launch);
void world__free(struct world *world);

/* Its parts. */
void world__replay(struct world *world, uint32_t size, const struct meaning *meanings);

/* Returns whether a wildcard receive was left open for want of a common clock. */
bool world__match_messages(struct world *world);
