/* Profiles for property tests, made from a seed. */
#pragma once

#include "builders.h"

#define SEEDS 60

static inline int below(GRand *random, int limit)
{
    return g_rand_int_range(random, 0, limit);
}

/* Of any magnitude up to 2^bits. */
static inline uint64_t any_amount(GRand *random, int bits)
{
    uint64_t high = g_rand_int(random), all = high << 32 | g_rand_int(random);

    return all >> (63 - below(random, bits));
}

/* Plain, wide, combining, steering and invalid pieces. The caller owns the result. */
static inline char *any_text(GRand *random)
{
    static const char *const pieces[] = {
        "dgemm_", "/lib/",        " ",        ",",    "\"",         "=",    "\\",
        "\n",     "\033[2J",      "\xc2\x9b", "\xff", "\xe2\x82",   "\x7f", "%s%n",
        "7 s",    "\u884c\u5217", "e\u0301",  "\t",   "\U0001F600",
    };
    GString *text = g_string_new(NULL);

    for (int count = below(random, below(random, 4) ? 4 : 60); count > 0; count--)
        g_string_append(text, pieces[below(random, G_N_ELEMENTS(pieces))]);
    return g_string_free(text, FALSE);
}

static inline struct sampled any_sampled(GRand *random, int bits)
{
    struct sampled time = {0};

    for (int count = below(random, 3); count > 0; count--)
        sampled__add(&time, any_amount(random, bits));
    return time;
}

static inline void fill_tally(struct tally *tally, GRand *random, int bits)
{
    uint64_t *amounts[] = {
        &tally->calls,       &tally->library_calls, &tally->unplaced_calls, &tally->timed_calls,
        &tally->in_progress, &tally->missed_calls,  &tally->sampled_calls,  &tally->total_ns,
        &tally->self_ns,     &tally->overhead_ns,   &tally->correction_ns,
    };

    for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++)
        *amounts[i] = below(random, 3) ? any_amount(random, bits) : 0;
    tally->min_ns = tally->timed_calls ? any_amount(random, bits) : 0;
    tally->max_ns = tally->timed_calls ? any_amount(random, bits) : 0;
    tally->sampled_total = any_sampled(random, bits);
    tally->sampled_self = any_sampled(random, bits);
    tally->sampled_callees = any_sampled(random, bits);
    tally->histogram[below(random, HISTOGRAM_BUCKETS)] = tally->timed_calls;
}

static inline void add_any_process(struct profile *profile, int pid, GRand *random, int bits)
{
    struct process *process = process__new(pid);
    int routines = profile->routines->len, libraries = profile->libraries->len;

    g_ptr_array_add(profile->processes, process);
    process->comm = any_text(random);
    process->host = any_text(random);
    process->job = below(random, 2) ? any_text(random) : NULL;
    process->rank = below(random, 3) - 1;
    process->overhead_ns = any_amount(random, bits);
    process->lost_calls = any_amount(random, bits);
    process->lost_threads = below(random, 3);
    for (int i = below(random, 3); i > 0; i--) {
        struct gap gap;

        gap.library = (uint32_t)(below(random, libraries + 1) - 1);
        gap.routine = (uint32_t)(below(random, routines + 1) - 1);
        gap.reason = below(random, GAP_REASONS);
        gap.sampled = below(random, 2);
        gap.from_ns = any_amount(random, bits);
        gap.length_ns = any_amount(random, bits);
        process__add_gap(process, &gap);
    }
    for (int i = 0, threads = below(random, below(random, 5) ? 4 : 24); i < threads; i++) {
        struct thread *thread = process__thread(process, pid + i);

        thread->worker = !below(random, 4);
        thread->run_ns = any_amount(random, bits);
        for (int tallies = below(random, 4); tallies > 0; tallies--)
            fill_tally(thread__tally(thread, below(random, routines)), random, bits);

        struct sampled *untied = thread__untied(thread, below(random, libraries));
        *untied = any_sampled(random, bits);
    }
}

/* Its amounts are below 2^bits. The same seed gives the same profile. */
static inline struct profile *any_profile(guint32 seed, int bits)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct profile *profile = profile__new();
    struct run *run = profile__add_run(profile);
    char **texts[] = {&run->host, &run->subject, &run->targets, &run->backend};
    uint64_t *amounts[] = {
        &run->call_cost_ns,        &run->sample_ns,      &run->costs.delay_ns,
        &run->costs.arm_ns,        &run->costs.leave_ns, &run->costs.exec_ns,
        &run->costs.copied_bytes,  &run->costs.probes,   &run->costs.outside_ns,
        &run->costs.loader_cpu_ns,
    };

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = any_text(random);
    for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++)
        *amounts[i] = any_amount(random, bits);
    run->started = seed;
    run->wall_ns = any_amount(random, bits) | 1;
    run->overhead_limit = g_rand_double(random);
    run->cost_limit_s = g_rand_double(random);
    g_ptr_array_add(run->notes, any_text(random));
    for (int i = 1 + below(random, 30); i > 0; i--) {
        g_autofree char *path = below(random, 3) ? g_strdup(BLAS) : any_text(random);
        g_autofree char *name = any_text(random);

        profile__routine(profile, profile__library(profile, path), name, i % 2 ? "BLAS" : NULL);
    }
    for (int i = below(random, 6); i > 0; i--)
        add_any_process(profile, 100 * i, random, bits);
    return profile;
}
