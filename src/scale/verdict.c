/* Names what stops a program from scaling, and what to do about it. */
#include "scale/analysis.h"

#include <math.h>

#define GOOD_EFFICIENCY 0.9
#define LEAST_LOSS 0.05 /* of the run */
#define MOST_LIMITS 3
#define SHORT_CALL_S 50e-6
#define IDLE_USE 1.2 /* processors' worth of time, at or below which threads are not at work */

static void free_limit(void *limit)
{
    g_free(((struct limit *)limit)->evidence);
    g_free(limit);
}

static void add_limit(struct analysis *analysis, const struct part *part, char *evidence,
                      const char *advice)
{
    struct limit *limit = g_new(struct limit, 1);

    *limit = (struct limit){part, evidence, advice};
    g_ptr_array_add(analysis->limits, limit);
}

/* Where the slowest thread keeps changing, the threads' sums are even, and only this shows it. */
static bool waits_at_barriers(const struct part *part, const struct part_point *point)
{
    return point->barrier_s > part__lost(part, point->threads).value / 2;
}

static bool is_unbalanced(const struct part *part, const struct part_point *point)
{
    double waiting_s = quantity__extent(point->imbalance) * point->time.value;

    return waiting_s > part__lost(part, point->threads).value / 2 || waits_at_barriers(part, point);
}

static bool has_short_calls(const struct part_point *point)
{
    return point->call_s < SHORT_CALL_S;
}

static const char *advise_on_region(const struct part *part, const struct part_point *point)
{
    if (point->team < point->threads)
        return "Not all threads enter it. Look for num_threads and if clauses, and for a region "
               "that is nested in another. If it is a task, make more and smaller ones.";
    if (is_unbalanced(part, point))
        return "Its work is uneven, so threads wait for the slowest. If it has loops, try "
               "schedule(dynamic) or schedule(static,1), and shorten any single and master blocks. "
               "If it is a task, split the longest ones, or start them first.";
    if (has_short_calls(point))
        return "Each entry does too little to share. Make an outer loop parallel instead, or make "
               "tasks larger.";
    return "Its threads slow each other down. Look for loops that are bound "
           "by memory bandwidth, for critical and atomic sections, for false sharing, and for work "
           "that every thread repeats.";
}

static const char *advise_on_routine(const struct part *part, const struct part_point *point)
{
    if (has_short_calls(point))
        return "Its calls are too short to share among threads. Make them from a parallel loop, "
               "or join them into larger ones.";
    if (point->team == 1 && point->has_workers &&
        part__speedup(part, point->threads).value <= IDLE_USE)
        return "Library threads are running, but do not speed this routine up. Give it larger "
               "problems, "
               "or make independent calls from a parallel loop.";
    if (point->team == 1 && !point->has_workers)
        return "It runs on one thread. Link a threaded build of its library and check that "
               "library's own thread setting, or make independent calls from a parallel loop.";
    if (is_unbalanced(part, point))
        return "Some threads spend much longer in it than others. Share its calls out more "
               "evenly, or give it larger problems.";
    return "Its threads slow each other down, as a rule for want of memory bandwidth. Larger "
           "problems, or matrix-matrix routines, do more with each byte.";
}

static const char *advise_on(const struct part *part, const struct part_point *point)
{
    if (part->kind == PART_SERIAL)
        return "This is the first thread's time outside all regions and routines. Make its loops "
               "parallel (the hot functions show where), or overlap its input and output.";
    if (part->kind == PART_RUNTIME)
        return "Regions are entered too often, or their slowest thread keeps changing. Join "
               "neighbouring regions, move them outwards, and set OMP_PROC_BIND=true.";
    return part->kind == PART_REGION ? advise_on_region(part, point)
                                     : advise_on_routine(part, point);
}

static struct label name_of(const struct part *part)
{
    if (part->kind == PART_SERIAL)
        return label__of("the serial code");
    if (part->kind == PART_RUNTIME)
        return label__of("starting and ending regions");
    if (part->source)
        return label__of("the region %s (%s)", part->name, part->source);
    return label__of("the %s %s", part_kind__name(part->kind), part->name);
}

static char *evidence_on(const struct study *study, const struct part *part,
                         const struct part_point *point)
{
    struct quantity lost = part__lost(part, point->threads);
    GString *text = g_string_new(NULL);

    g_string_printf(text,
                    "With %u threads, %s takes %s, against %s with one. That is %s more than with "
                    "perfect scaling, or %.0f%% of the run.",
                    point->threads, name_of(part).text, quantity__text(point->time).text,
                    quantity__text(part__at(part, 1)->time).text, quantity__text(lost).text,
                    100 * lost.value / study->profiled_s);
    if (point->imbalance.quality != QUALITY_UNKNOWN)
        g_string_append_printf(text, " Its imbalance is %s.",
                               quantity__text(point->imbalance).text);
    if (waits_at_barriers(part, point))
        g_string_append_printf(
            text, " The average thread waits %s at its barriers.",
            quantity__text(quantity__of(point->barrier_s, UNIT_SECONDS, QUALITY_ESTIMATE)).text);
    return g_string_free(text, FALSE);
}

static void find_limits(struct analysis *analysis)
{
    const struct study *study = analysis->study;
    const struct point *widest = analysis->widest;
    double use = (widest->used[RESOURCE_USER] + widest->used[RESOURCE_SYSTEM]) / widest->wall.mean;

    for (guint i = 0; i < MIN(study->parts->len, MOST_LIMITS); i++) {
        const struct part *part = study->parts->pdata[i];
        const struct part_point *point = part__at(part, study->profiled_threads);

        if (quantity__extent(part__lost(part, study->profiled_threads)) >
            LEAST_LOSS * study->profiled_s)
            add_limit(analysis, part, evidence_on(study, part, point), advise_on(part, point));
    }
    if (!analysis->limits->len && use <= IDLE_USE && widest->speedup <= IDLE_USE)
        add_limit(analysis, NULL,
                  g_strdup_printf("With %u threads, the program keeps %.1f processors busy.",
                                  widest->threads, use),
                  "Check that it is built with OpenMP (-fopenmp), that it obeys OMP_NUM_THREADS, "
                  "and that it does not mostly wait for input or output.");
}

void verdict__reach(struct analysis *analysis)
{
    const struct point *widest = analysis->widest;
    GString *text = g_string_new(NULL);

    analysis->limits = g_ptr_array_new_with_free_func(free_limit);
    if (!widest) {
        g_string_append(text, "How it scales is not known: that takes runs with one thread and "
                              "with more, on a core each.");
        analysis->verdict = g_string_free(text, FALSE);
        return;
    }
    g_string_printf(text, "With %u threads it runs %.2f times as fast as with one.",
                    widest->threads, widest->speedup);
    if (widest->efficiency < GOOD_EFFICIENCY)
        find_limits(analysis);
    else
        g_string_append(text, " It scales well so far.");

    const struct limit *worst = analysis->limits->len ? analysis->limits->pdata[0] : NULL;
    if (worst && worst->part)
        g_string_append_printf(text, " What holds it back most is %s.", name_of(worst->part).text);
    if (analysis->is_noisy)
        g_string_append(text, " But the times are noisy.");
    analysis->verdict = g_string_free(text, FALSE);
}
