#include "profile/gaps.h"

#include "profile/amount.h"

/* A mark is a set of 1 << enum gap_reason, with this bit if some gap was not sampled. */
#define BLIND (1U << GAP_REASONS)

struct gaps {
    const struct profile *profile;
    GPtrArray *groups;
    /* Most processes have no gap, so these are NULL until there is one. */
    GHashTable *known;             /* the set of groups */
    GHashTable *routines;          /* index -> mark */
    GHashTable *whole_libraries;   /* index -> mark of gaps in all its routines */
    GHashTable *touched_libraries; /* index -> mark of gaps in any of them */
    unsigned everywhere, anywhere; /* marks */
};

static guint hash_group(gconstpointer key)
{
    const struct gap *gap = &((const struct gap_group *)key)->gap;

    return ((gap->library * 1000003U + gap->routine) * GAP_REASONS + gap->reason) * 2 +
           gap->sampled;
}

static gboolean same_group(gconstpointer left, gconstpointer right)
{
    const struct gap *one = &((const struct gap_group *)left)->gap;
    const struct gap *other = &((const struct gap_group *)right)->gap;

    return one->library == other->library && one->routine == other->routine &&
           one->reason == other->reason && one->sampled == other->sampled;
}

struct gaps *gaps__new(const struct profile *profile)
{
    struct gaps *gaps = g_new0(struct gaps, 1);

    gaps->profile = profile;
    gaps->groups = g_ptr_array_new_with_free_func(g_free);
    return gaps;
}

static void add_tables(struct gaps *gaps)
{
    gaps->known = g_hash_table_new(hash_group, same_group);
    gaps->routines = g_hash_table_new(NULL, NULL);
    gaps->whole_libraries = g_hash_table_new(NULL, NULL);
    gaps->touched_libraries = g_hash_table_new(NULL, NULL);
}

void gaps__free(struct gaps *gaps)
{
    if (gaps->known) {
        g_hash_table_unref(gaps->known);
        g_hash_table_unref(gaps->routines);
        g_hash_table_unref(gaps->whole_libraries);
        g_hash_table_unref(gaps->touched_libraries);
    }
    g_ptr_array_unref(gaps->groups);
    g_free(gaps);
}

static unsigned get_mark(GHashTable *marks, uint32_t index)
{
    return marks ? GPOINTER_TO_UINT(g_hash_table_lookup(marks, GUINT_TO_POINTER(index))) : 0;
}

static void add_mark(GHashTable *marks, uint32_t index, unsigned mark)
{
    g_hash_table_insert(marks, GUINT_TO_POINTER(index),
                        GUINT_TO_POINTER(get_mark(marks, index) | mark));
}

static uint32_t library_of(const struct gaps *gaps, uint32_t routine)
{
    return ((const struct routine *)gaps->profile->routines->pdata[routine])->library;
}

static void mark_gap(struct gaps *gaps, const struct gap *gap)
{
    unsigned mark = 1U << gap->reason | (gap->sampled ? 0 : BLIND);

    gaps->anywhere |= mark;
    if (gap->library == PROFILE_NONE) {
        gaps->everywhere |= mark;
        return;
    }
    add_mark(gaps->touched_libraries, gap->library, mark);
    if (gap->routine == PROFILE_NONE)
        add_mark(gaps->whole_libraries, gap->library, mark);
    else
        add_mark(gaps->routines, gap->routine, mark);
}

void gaps__add_process(struct gaps *gaps, const struct process *process)
{
    if (process->gaps->len && !gaps->known)
        add_tables(gaps);
    for (guint i = 0; i < process->gaps->len; i++) {
        struct gap_group key = {.gap = g_array_index(process->gaps, struct gap, i)};

        if (key.gap.routine != PROFILE_NONE)
            key.gap.library = library_of(gaps, key.gap.routine);

        struct gap_group *group = g_hash_table_lookup(gaps->known, &key);
        if (!group) {
            group = g_memdup2(&key, sizeof(key));
            g_ptr_array_add(gaps->groups, group);
            g_hash_table_add(gaps->known, group);
            mark_gap(gaps, &group->gap);
        }
        group->gap.from_ns = MIN(group->gap.from_ns, key.gap.from_ns);
        group->gap.length_ns = MAX(group->gap.length_ns, key.gap.length_ns);
        amount__add(&group->processes, process->count);
    }
}

const GPtrArray *gaps__groups(const struct gaps *gaps)
{
    return gaps->groups;
}

static unsigned mark_of_routine(const struct gaps *gaps, uint32_t routine)
{
    return gaps->everywhere | get_mark(gaps->whole_libraries, library_of(gaps, routine)) |
           get_mark(gaps->routines, routine);
}

static enum coverage coverage_of(unsigned mark)
{
    if (mark & BLIND)
        return COVERAGE_BLIND;
    return mark ? COVERAGE_SAMPLED : COVERAGE_FULL;
}

unsigned gaps__reasons(const struct gaps *gaps, uint32_t routine)
{
    return mark_of_routine(gaps, routine) & ~BLIND;
}

enum coverage gaps__of_routine(const struct gaps *gaps, uint32_t routine)
{
    return coverage_of(mark_of_routine(gaps, routine));
}

enum coverage gaps__of_library(const struct gaps *gaps, uint32_t library)
{
    return coverage_of(gaps->everywhere | get_mark(gaps->touched_libraries, library));
}

enum coverage gaps__worst(const struct gaps *gaps)
{
    return coverage_of(gaps->anywhere);
}
