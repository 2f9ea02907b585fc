/* MPI jobs for tests, built by hand. */
#pragma once

#include "profile/builders.h"
#include "profile/mpi_summary.h"

#define LIBMPI "/lib/libmpi.so.40"

static inline struct profile *mpi_example(const char *host)
{
    struct profile *profile = example(host);

    g_free(first_run(profile)->targets);
    first_run(profile)->targets = g_strdup("BLAS, MPI");
    return profile;
}

static inline uint32_t mpi_routine(struct profile *profile, const char *name)
{
    return profile__routine(profile, profile__library(profile, LIBMPI), name, "MPI");
}

static inline void set_text(char **field, const char *text)
{
    g_free(*field);
    *field = g_strdup(text);
}

/* It lives for 10 s, of which 8 s are between MPI_Init and MPI_Finalize, and uses 1 GiB. */
static inline struct process *add_rank(struct profile *profile, int rank, uint32_t size)
{
    struct process *process = add_process(profile, 1000 + (int)profile->processes->len);

    add_thread(process, process->pid);
    process->rank = rank;
    process->job = g_strdup("77");
    process->wall_ns = 10 * SECOND;
    process->usage.peak_bytes = 1 << 30;
    process->mpi = (struct mpi_rank){g_strdup("Open MPI"), g_strdup("world"),
                                     g_strdup("./solver input"), size, 8 * SECOND};
    return process;
}

/* Calls of a millisecond each. `entry` gives the key and the number of calls; its `bytes` are those
 * of one call. */
static inline void add_entry(struct process *process, struct mpi_entry entry)
{
    struct tally *tally =
        add_calls(process->threads->pdata[0], entry.routine, entry.calls, MILLISECOND);

    /* The top three bits. */
    for (entry.bucket = entry.size == MPI_SIZE_KNOWN ? entry.bytes : entry.bucket;
         entry.bucket >= 8 * (entry.bucket & -entry.bucket) && entry.bucket;)
        entry.bucket &= entry.bucket - 1;
    entry.bytes *= entry.calls;
    entry.timed_calls = entry.calls;
    entry.total_ns = entry.calls * MILLISECOND;
    entry.min_ns = entry.max_ns = MILLISECOND;
    tally->bytes += entry.bytes;
    tally->sized_calls += entry.size == MPI_SIZE_UNKNOWN ? 0 : entry.calls;
    process__add_detail(process, DETAIL_MPI_ENTRY, &entry);
}

static inline void add_sends_in(struct profile *profile, struct process *process, uint32_t region,
                                int to, uint64_t calls, uint64_t bytes)
{
    add_entry(process, (struct mpi_entry){mpi_routine(profile, "MPI_Send"), region, to,
                                          .calls = calls, .bytes = bytes});
    process__add_detail(process, DETAIL_MPI_PAIR,
                        &(struct mpi_pair){to, calls, calls * bytes, calls * MILLISECOND, 0});
}

static inline void add_sends(struct profile *profile, struct process *process, int to,
                             uint64_t calls, uint64_t bytes)
{
    add_sends_in(profile, process, PROFILE_NONE, to, calls, bytes);
}

static inline void add_dataless(struct profile *profile, struct process *process, const char *name,
                                uint64_t calls)
{
    add_entry(process, (struct mpi_entry){mpi_routine(profile, name), PROFILE_NONE, PARTNER_NONE,
                                          MPI_SIZE_NONE, .calls = calls});
}

/* It was entered twice. Returns its index. */
static inline uint32_t add_region(struct profile *profile, struct process *process,
                                  const char *name, uint64_t wall_ns)
{
    uint32_t region = profile__region(profile, name);

    process__add_detail(process, DETAIL_MPI_REGION, &(struct mpi_region){region, 2, wall_ns});
    return region;
}

/* Ranks `first` to `last` of a ring. Rank r sends the next 100 (r + 1) messages of 1,000 bytes, and
 * spends 0.2 s in 200 barriers, 0.5 s in MPI_Init and 3 s in dgemm_. */
static inline struct profile *ring(const char *host, int first, int last, int size)
{
    struct profile *profile = mpi_example(host);

    for (int rank = first; rank <= last; rank++) {
        struct process *process = add_rank(profile, rank, size);
        struct thread *thread = process->threads->pdata[0];

        add_sends(profile, process, (rank + 1) % size, 100 * (rank + 1ULL), 1000);
        add_dataless(profile, process, "MPI_Barrier", 200);
        add_dataless(profile, process, "MPI_Init", 1);
        thread__tally(thread, mpi_routine(profile, "MPI_Init"))->total_ns = SECOND / 2;
        struct tally *product = add_calls(thread, blas(profile, "dgemm_"), 3, SECOND);
        product->sized_calls = 3;
        product->flops = product->outer_flops = 16e9;
    }
    return profile;
}

static inline struct process *process_at(const struct profile *profile, guint index)
{
    return profile->processes->pdata[index];
}
