/* A made-up profile that has something for every section of the HTML report. */
#pragma once

#include "profile/builders.h"

#define MPI_LIBRARY "/lib/libmpi.so.40"

struct showcase {
    struct profile *profile;
    const char *suffix; /* of every name */
    int ranks;
    struct process *process;
    struct thread *thread;
};

static inline char *showcase_name(const struct showcase *showcase, const char *name)
{
    return g_strconcat(name, showcase->suffix, NULL);
}

static inline uint32_t showcase_library(const struct showcase *showcase, const char *path)
{
    g_autofree char *name = showcase_name(showcase, path);

    return profile__library(showcase->profile, name);
}

static inline uint32_t showcase_routine(const struct showcase *showcase, const char *path,
                                        const char *stem)
{
    g_autofree char *name = showcase_name(showcase, stem);

    return profile__routine(showcase->profile, showcase_library(showcase, path), name,
                            g_str_equal(path, MPI_LIBRARY) ? "MPI" : NULL);
}

static inline struct tally *showcase_calls(const struct showcase *showcase, uint32_t routine,
                                           uint64_t calls, uint64_t each_ns)
{
    struct tally *tally = add_calls(showcase->thread, routine, calls, each_ns);

    tally->histogram[MAX((int)g_bit_storage(each_ns) - HISTOGRAM_SHIFT, 0)] += calls;
    return tally;
}

static inline void showcase_site(const struct showcase *showcase, uint32_t routine, uint32_t parent,
                                 uint64_t calls, uint64_t total_ns)
{
    g_autofree char *function = showcase_name(showcase, "solve");
    g_autofree char *source = showcase_name(showcase, "solver.f90");
    struct place place = {PROFILE_NONE, routine, function, source, 100 + routine};
    struct call_site site = {.routine = routine,
                             .parent = parent,
                             .place = profile__place(showcase->profile, &place),
                             .calls = calls,
                             .timed_calls = calls,
                             .total_ns = total_ns};

    process__add_detail(showcase->process, DETAIL_CALL_SITE, &site);
}

/* dgetrf_ calls dgemm_ 8 times at each of five sizes; larger ones run faster. */
static inline void showcase_products(const struct showcase *showcase)
{
    uint32_t dgemm = showcase_routine(showcase, BLAS, "dgemm_");
    uint32_t dgetrf = showcase_routine(showcase, LAPACK, "dgetrf_");
    uint64_t all_ns = 0;

    for (uint64_t size = 100, gflops = 10; size <= 1600; size *= 2, gflops += 5) {
        uint64_t flops = 2 * size * size * size, each_ns = flops / gflops;
        struct tally *tally = showcase_calls(showcase, dgemm, 8, each_ns);
        struct shape shape = {dgemm, SHAPE_EXACT, "m n k",     "",          {size, size, size},
                              8,     8,           8 * each_ns, 8.0 * flops, 8.0 * flops};

        g_strlcpy(shape.options, showcase->suffix, sizeof(shape.options));
        process__add_detail(showcase->process, DETAIL_SHAPE, &shape);
        tally->sized_calls += 8;
        tally->library_calls += 8;
        tally->flops = tally->outer_flops = tally->timed_flops += shape.flops;
        tally->flops_ns = all_ns += shape.total_ns;
    }
    showcase_calls(showcase, dgetrf, 1, all_ns + SECOND / 2)->self_ns = SECOND / 2;
    showcase_site(showcase, dgetrf, PROFILE_NONE, 1, all_ns + SECOND / 2);
    showcase_site(showcase, dgemm, dgetrf, 40, all_ns);
}

static inline void showcase_traffic(const struct showcase *showcase, const char *name, int partner,
                                    uint64_t calls, uint64_t bytes, uint64_t each_ns)
{
    g_autofree char *region = showcase_name(showcase, "halo");
    uint32_t routine = showcase_routine(showcase, MPI_LIBRARY, name);
    struct tally *tally = showcase_calls(showcase, routine, calls, each_ns);
    struct mpi_entry entry = {
        routine,      partner < 0 ? PROFILE_NONE : profile__region(showcase->profile, region),
        partner,      MPI_SIZE_KNOWN,
        bytes,        calls,
        calls,        calls * each_ns,
        each_ns,      each_ns,
        calls * bytes};
    struct mpi_pair pair = {partner, calls, calls * bytes, calls * each_ns, 0};

    tally->sized_calls += calls;
    tally->bytes += calls * bytes;
    process__add_detail(showcase->process, DETAIL_MPI_ENTRY, &entry);
    if (partner >= 0)
        process__add_detail(showcase->process, DETAIL_MPI_PAIR, &pair);
}

/* Each rank sends 100 MiB to the next, and 800 KiB to the one an eighth of the way round. Rank 1
 * waits three times as long as the others in MPI_Allreduce. */
static inline void showcase_rank(struct showcase *showcase, int rank)
{
    struct process *process = showcase->process = add_process(showcase->profile, 1000 + rank);
    int ranks = showcase->ranks;

    showcase->thread = add_thread(process, process->pid);
    process->rank = rank;
    process->overhead_ns = 20 * MILLISECOND;
    process->mpi = (struct mpi_rank){showcase_name(showcase, "Open MPI"), g_strdup("world"),
                                     showcase_name(showcase, "./solver"), ranks, 10 * SECOND};
    showcase_products(showcase);
    showcase_traffic(showcase, "MPI_Send", (rank + 1) % ranks, 100, 1 << 20, 5 * MILLISECOND);
    showcase_traffic(showcase, "MPI_Send", (rank + 2 + ranks / 8) % ranks, 200, 4096, 50000);
    showcase_traffic(showcase, "MPI_Allreduce", PARTNER_NONE, rank == 1 ? 3000 : 1000, 8,
                     MILLISECOND);
    process__add_detail(process, DETAIL_MPI_REGION, &(struct mpi_region){0, 100, 2 * SECOND});
}

/* In rank 0, ddot_ is an estimate, dnrm2_ a lower bound and dsyev_ unknown. It has a worker too. */
static inline void showcase_doubts(struct showcase *showcase)
{
    uint32_t ddot = showcase_routine(showcase, BLAS, "ddot_");
    struct thread *worker = add_thread(showcase->process, 99);

    worker->worker = true;
    *thread__untied(worker, showcase_library(showcase, BLAS)) = (struct sampled){SECOND, 1e15};
    add_samples(showcase_calls(showcase, ddot, 5000, 200), 900);
    shed(showcase->process, ddot, true);
    showcase_calls(showcase, showcase_routine(showcase, BLAS, "dnrm2_"), 30, 20 * MILLISECOND)
        ->in_progress = 1;
    tally__add(thread__tally(showcase->thread, showcase_routine(showcase, LAPACK, "dsyev_")),
               &(struct tally){.calls = 2, .missed_calls = 2});
}

static inline void showcase_slices(const struct showcase *showcase)
{
    for (uint64_t second = 0; second < 10; second++) {
        uint64_t part = showcase->ranks * SECOND / 20;
        struct slice slices[] = {
            {showcase_library(showcase, BLAS), second * SECOND, SECOND, part * (10 - second),
             second > 6},
            {showcase_library(showcase, MPI_LIBRARY), second * SECOND, SECOND, part * second,
             false},
        };

        g_array_append_vals(first_run(showcase->profile)->slices, slices, G_N_ELEMENTS(slices));
    }
}

/* The caller owns the result. */
static inline struct profile *showcase(int ranks, const char *suffix)
{
    g_autofree char *host = g_strconcat("node1", suffix, NULL);
    struct showcase showcase = {.profile = example(host), .suffix = suffix, .ranks = ranks};
    struct run *run = first_run(showcase.profile);

    g_free(run->subject);
    g_free(run->targets);
    run->targets = g_strconcat("BLAS, LAPACK, MPI, f", suffix, NULL);
    run->subject = showcase_name(&showcase, "mpirun ./solver");
    g_ptr_array_add(run->notes, showcase_name(&showcase, "A note."));
    for (int rank = 0; rank < ranks; rank++) {
        showcase_rank(&showcase, rank);
        if (!rank)
            showcase_doubts(&showcase);
    }
    showcase_slices(&showcase);
    return showcase.profile;
}
