/* Profiles for tests that have shapes, call sites, slices and MPI's tables too. */
#pragma once

#include "seeded.h"

static inline void add_shape(struct process *process, uint32_t routine, uint64_t size,
                             uint64_t calls, uint64_t each_ns)
{
    double flops = 2.0 * (double)(size * size * size * calls);

    process__add_detail(process, DETAIL_SHAPE,
                        &(struct shape){routine,
                                        SHAPE_EXACT,
                                        "m n k",
                                        "transa=N transb=T",
                                        {size, size, size},
                                        calls,
                                        calls,
                                        calls * each_ns,
                                        flops,
                                        flops});
}

static inline void add_site(struct process *process, uint32_t routine, uint32_t parent,
                            uint32_t place, uint64_t calls, uint64_t each_ns)
{
    process__add_detail(
        process, DETAIL_CALL_SITE,
        &(struct call_site){routine, parent, place, calls, calls, calls * each_ns, {0}});
}

/* Makes all of its calls sized. */
static inline void set_flops(struct tally *tally, double flops, double outer_flops)
{
    tally->sized_calls = tally->calls;
    tally->flops = tally->timed_flops = flops;
    tally->outer_flops = outer_flops;
    tally->flops_ns = tally->total_ns;
}

/* In 10 s, solve() calls dgetrf_ for 4 s and 8 GFLOP, and dgemm_ for 1 s and 2 GFLOP. That dgetrf_
 * makes two more such calls of dgemm_. */
static inline struct profile *factorization(void)
{
    struct profile *profile = example("node1");
    struct process *process = add_process(profile, 10);
    struct thread *thread = add_thread(process, 10);
    uint32_t dgetrf = routine_in(profile, LAPACK, "dgetrf_"), dgemm = blas(profile, "dgemm_");
    uint32_t program = profile__library(profile, "/bin/solver");
    struct place first = {program, 0x100, "solve", "/src/solver.c", 12}, second = first;
    struct place inner = {.library = profile__library(profile, LAPACK), .offset = 0x200};

    second.offset++;
    second.line++;
    set_flops(add_calls(thread, dgetrf, 1, 4 * SECOND), 8e9, 8e9);
    set_flops(add_calls(thread, dgemm, 3, SECOND), 6e9, 2e9);
    thread__tally(thread, dgetrf)->self_ns = 2 * SECOND;
    thread__tally(thread, dgemm)->library_calls = 2;
    add_shape(process, dgemm, 1000, 3, SECOND);
    add_site(process, dgetrf, PROFILE_NONE, profile__place(profile, &first), 1, 4 * SECOND);
    add_site(process, dgemm, PROFILE_NONE, profile__place(profile, &second), 1, SECOND);
    add_site(process, dgemm, dgetrf, profile__place(profile, &inner), 2, SECOND);
    return profile;
}

/* An index into `list`, or PROFILE_NONE. */
static inline uint32_t any_or_none(GRand *random, const GPtrArray *list)
{
    return (uint32_t)(below(random, (int)list->len + 1) - 1);
}

static inline void add_any_details(struct profile *profile, struct process *process,
                                   uint32_t routine, GRand *random, int bits)
{
    struct shape shape = {.routine = routine, .kind = below(random, SHAPE_OTHER + 1)};
    struct call_site site = {.routine = routine, .parent = any_or_none(random, profile->routines)};
    struct mpi_entry entry = {.routine = routine, .region = any_or_none(random, profile->regions)};
    struct mpi_pair pair = {.to = below(random, 6) - 2};
    struct mpi_region region = {.region = below(random, (int)profile->regions->len)};
    g_autofree char *names = any_text(random), *options = any_text(random);

    g_strlcpy(shape.names, below(random, 3) ? "m n" : names, sizeof(shape.names));
    g_strlcpy(shape.options, below(random, 3) ? "uplo=U" : options, sizeof(shape.options));
    for (int i = below(random, SHAPE_SIZES + 1); i-- > 0;)
        shape.sizes[i] = any_amount(random, bits);
    shape.calls = any_amount(random, bits);
    shape.timed_calls = below(random, 2) ? shape.calls : 0;
    shape.total_ns = any_amount(random, bits);
    shape.flops = shape.timed_flops = (double)any_amount(random, bits) / 4;
    site.place = any_or_none(random, profile->places);
    site.calls = any_amount(random, bits);
    site.timed_calls = below(random, 2) ? site.calls : 0;
    site.total_ns = any_amount(random, bits);
    site.sampled = any_sampled(random, bits);
    entry.partner = below(random, 8) + PARTNER_ANY;
    entry.size = below(random, MPI_SIZE_OVERFLOW + 1);
    entry.bucket = entry.bytes = any_amount(random, bits);
    entry.calls = entry.timed_calls = pair.messages = region.entries = 1 + below(random, 99);
    entry.total_ns = entry.max_ns = pair.total_ns = region.wall_ns = any_amount(random, bits);
    pair.bytes = any_amount(random, bits);
    process__add_detail(process, DETAIL_SHAPE, &shape);
    process__add_detail(process, DETAIL_CALL_SITE, &site);
    process__add_detail(process, DETAIL_MPI_ENTRY, &entry);
    process__add_detail(process, DETAIL_MPI_PAIR, &pair);
    process__add_detail(process, DETAIL_MPI_REGION, &region);
}

static inline void fill_process(struct profile *profile, struct process *process, GRand *random,
                                int bits)
{
    process->user = any_text(random);
    process->uid = below(random, 3) - 1;
    process->executable = any_text(random);
    process->from_ns = any_amount(random, bits);
    process->wall_ns = any_amount(random, bits);
    process->usage.user_ns = any_amount(random, bits);
    process->usage.peak_bytes = any_amount(random, bits);
    for (guint i = 0; i < process->threads->len; i++) {
        const GArray *tallies = ((struct thread *)process->threads->pdata[i])->tallies;

        for (guint j = 0; j < tallies->len; j++) {
            struct tally *tally = &g_array_index(tallies, struct tally, j);
            double flops = (double)any_amount(random, bits);

            if (below(random, 3))
                set_flops(tally, flops, below(random, 2) * flops);
            for (int count = below(random, 4); count > 0; count--)
                add_any_details(profile, process, tally->routine, random, bits);
        }
    }
}

static inline struct profile *any_detailed_profile(guint32 seed, int bits)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct profile *profile = any_profile(seed, bits);

    for (uint32_t i = 0; i < 5; i++) {
        g_autofree char *function = any_text(random), *source = any_text(random);
        struct slice slice = {.library = below(random, (int)profile->libraries->len),
                              .estimated = i % 2};

        profile__region(profile, function);
        profile__place(profile,
                       &(struct place){any_or_none(random, profile->libraries), seed * 5ULL + i,
                                       i ? function : NULL, i % 2 ? source : NULL, i % 2});
        slice.from_ns = any_amount(random, bits);
        slice.length_ns = any_amount(random, bits);
        slice.ns = any_amount(random, bits);
        g_array_append_val(first_run(profile)->slices, slice);
    }
    for (guint i = 0; i < profile->processes->len; i++)
        fill_process(profile, profile->processes->pdata[i], random, bits);
    return profile;
}
