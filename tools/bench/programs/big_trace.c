/* big_trace EVENTS FILE: saves the trace of a halo exchange with a reduction, by 64 ranks on 4
 * nodes whose clocks differ. In each round another rank is late. */
#include "profile/store.h"
#include "profile/trace.h"

#include <stdio.h>
#include <stdlib.h>

#define RANKS 64
#define NODES 4
#define ROUND_NS 1000000
#define EVENTS_PER_ROUND 10

enum call {
    INIT,
    IRECV,
    ISEND,
    WAITALL,
    ALLREDUCE,
    FINALIZE,
    CALLS
};

static const char *const names[CALLS] = {"MPI_Init",    "MPI_Irecv",     "MPI_Isend",
                                         "MPI_Waitall", "MPI_Allreduce", "MPI_Finalize"};

static void add(struct process *process, enum call call, int64_t from_ns, int64_t to_ns,
                struct trace_event event)
{
    event.site = call;
    event.start_ns = from_ns + process->run * 37000000LL;
    event.ns = to_ns - from_ns;
    event.tid = process->pid;
    event.comm = TRACE_WORLD;
    trace__add_event(process->trace, &event);
}

static void add_round(struct process *process, int64_t round)
{
    int64_t rank = process->rank, base = (round + 1) * ROUND_NS;
    int64_t distance = (rank - round % RANKS + RANKS + 1) % RANKS;
    int64_t now = base + (distance == 1 ? 400000 : 0) + g_random_int_range(0, 5000);
    int64_t done = base + (distance <= 2 ? 420000 : 20000);

    for (int64_t i = 0; i < 4; i++, now += 1000) {
        int64_t peer = (rank + (i % 2 ? 1 : RANKS - 1)) % RANKS;

        add(process, i < 2 ? IRECV : ISEND, now, now + g_random_int_range(200, 900),
            (struct trace_event){.request = 64 + i, .peer = peer, .source = peer, .bytes = 512});
    }
    add(process, WAITALL, now, done, (struct trace_event){0});
    for (int64_t i = 0; i < 4; i++)
        add(process, WAITALL, now, done,
            (struct trace_event){.request = 64 + i, .flags = TRACE_REQUEST});
    add(process, ALLREDUCE, done + 100, base + 430000, (struct trace_event){.bytes = 8});
}

static void add_rank(struct profile *profile, int rank, int64_t rounds)
{
    struct process *process = process__new(1000 + rank);
    struct thread *thread = process__thread(process, process->pid);
    int64_t end_ns = (rounds + 1) * ROUND_NS;

    process->rank = rank;
    process->run = rank / (RANKS / NODES);
    process->comm = g_strdup("halo");
    process->host = g_strdup_printf("node%u", process->run);
    process->mpi = (struct mpi_rank){g_strdup("MPICH"), g_strdup("1"), NULL, RANKS, end_ns};
    process->wall_ns = thread->run_ns = end_ns;
    for (int call = 0; call < CALLS; call++) {
        trace__add_site(process__trace(process), call, PROFILE_NONE);
        thread__tally(thread, call)->calls = 1;
    }
    add(process, INIT, 0, 1000, (struct trace_event){.flags = TRACE_SEES_ALL});
    for (int64_t round = 0; round < rounds; round++)
        add_round(process, round);
    add(process, FINALIZE, end_ns, end_ns + 1000, (struct trace_event){0});
    g_ptr_array_add(profile->processes, process);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    if (argc != 3) {
        fputs("usage: big_trace EVENTS FILE\n", stderr);
        return 2;
    }

    struct profile *profile = profile__new();
    g_random_set_seed(1);
    for (int node = 0; node < NODES; node++)
        profile__add_run(profile)->host = g_strdup_printf("node%d", node);
    for (int call = 0; call < CALLS; call++)
        profile__routine(profile, profile__library(profile, "/lib/libmpi.so"), names[call], "MPI");
    for (int rank = 0; rank < RANKS; rank++)
        add_rank(profile, rank, strtoll(argv[1], NULL, 10) / RANKS / EVENTS_PER_ROUND);

    bool saved = profile__save(profile, argv[2], &error);
    profile__free(profile);
    if (!saved)
        fprintf(stderr, "big_trace: %s\n", error->message);
    return !saved;
}
