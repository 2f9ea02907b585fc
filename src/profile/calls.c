#include "profile/calls.h"

#include "profile/amount.h"
#include "profile/process.h"

#include <inttypes.h>

/* Sites' times are estimates, not bounds, if they have this much of their routine's samples. */
#define MOST_SAMPLES 0.9

/* What the call sites of one routine come to. */
struct sites_total {
    uint64_t calls, sampled_ns;
    bool unplaced;
    unsigned first_edge, edges;        /* those of which it is the parent */
    const struct loose_edge *heaviest; /* of those that lead to it: its callees go below this */
    bool expanded;
};

struct builder {
    const struct summary *whole;
    const struct routine_summary **rows;
    struct sites_total *totals; /* by routine, and one more for no parent */
    struct calls *calls;
};

static guint hash_line(gconstpointer key)
{
    const struct place *place = key;

    return g_str_hash(place->source) * 31 + place->line;
}

static gboolean same_line(gconstpointer left, gconstpointer right)
{
    const struct place *one = left, *other = right;

    return one->line == other->line && g_str_equal(one->source, other->source) &&
           !g_strcmp0(one->function, other->function);
}

/* The first place that was met on the same line. */
static uint32_t first_on_line(GHashTable *lines, const struct profile *profile, uint32_t index)
{
    struct place *place = index == PROFILE_NONE ? NULL : profile->places->pdata[index];
    gpointer first;

    if (!place || !place->source || !place->line)
        return index;
    if (g_hash_table_lookup_extended(lines, place, NULL, &first))
        return GPOINTER_TO_UINT(first);
    g_hash_table_insert(lines, place, GUINT_TO_POINTER(index));
    return index;
}

static struct call_part part_of(const struct builder *builder, const struct call_site *site,
                                bool may_lack_calls)
{
    const struct routine_summary *row = builder->rows[site->routine];
    const struct sites_total *total = &builder->totals[site->routine];
    uint64_t untimed = amount__less(site->calls, site->timed_calls);
    struct tally tally = {.calls = site->calls,
                          .timed_calls = site->timed_calls,
                          .total_ns = site->total_ns,
                          .sampled_total = site->sampled};
    struct conditions conditions = {gaps__of_routine(builder->whole->gaps, site->routine),
                                    builder->whole->sample_ns};

    may_lack_calls = may_lack_calls || total->calls < row->tally.calls;
    if (row->tally.sampled_calls && !row->tally.missed_calls && !row->tally.in_progress)
        tally.sampled_calls = untimed;
    else
        tally.missed_calls = untimed;
    if (may_lack_calls || total->sampled_ns < MOST_SAMPLES * row->tally.sampled_total.ns)
        conditions.coverage = COVERAGE_BLIND;
    return (struct call_part){row, site->calls, row->complete && !may_lack_calls,
                              summary__part_of(row, &tally, conditions)};
}

/* Of structs that start with a call_part. */
static int longest_first(gconstpointer left, gconstpointer right)
{
    const struct call_part *one = left, *other = right;

    return amount__larger_first(one->time.ns, other->time.ns)
               ?: amount__larger_first(one->calls, other->calls);
}

static void list_callers(const struct builder *builder, const struct process *by_place)
{
    unsigned count;
    const struct call_site *site = process__details(by_place, DETAIL_CALL_SITE, &count);

    for (; count--; site++) {
        bool placed = site->place != PROFILE_NONE;
        struct caller_summary caller = {
            part_of(builder, site, placed && builder->totals[site->routine].unplaced),
            placed ? builder->whole->profile->places->pdata[site->place] : NULL};

        g_array_append_val(builder->calls->callers, caller);
    }
    g_array_sort(builder->calls->callers, longest_first);
}

struct loose_edge {
    struct call_part part;
    uint32_t parent; /* an index into builder.totals */
};

static int by_parent(gconstpointer left, gconstpointer right)
{
    const struct loose_edge *one = left, *other = right;

    return amount__larger_first(one->parent, other->parent) ?: longest_first(left, right);
}

struct visit {
    unsigned edge, depth;
};

static void push_callees(GArray *stack, struct sites_total *parent, unsigned depth)
{
    for (unsigned i = parent->edges; !parent->expanded && i-- > 0;)
        g_array_append_vals(stack, &(struct visit){parent->first_edge + i, depth}, 1);
    parent->expanded = true;
}

/* With a stack of its own, since a file can hold a chain of any length. */
static void descend(const struct builder *builder, const GArray *edges, uint32_t top)
{
    const GPtrArray *routines = builder->whole->profile->routines;
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(struct visit));

    push_callees(stack, &builder->totals[top], 0);
    while (stack->len) {
        struct visit visit = g_array_index(stack, struct visit, stack->len - 1);
        const struct loose_edge *edge = &g_array_index(edges, struct loose_edge, visit.edge);
        struct sites_total *callee = &builder->totals[edge->part.row->tally.routine];
        bool expands = !callee->expanded && callee->heaviest == edge;
        struct call_edge entry = {
            edge->part, edge->parent < routines->len ? routines->pdata[edge->parent] : NULL,
            visit.depth, !expands && callee->edges};

        g_array_append_val(builder->calls->tree, entry);
        g_array_set_size(stack, stack->len - 1);
        if (expands)
            push_callees(stack, callee, visit.depth + 1);
    }
}

static void grow_tree(const struct builder *builder, const struct process *by_parents)
{
    uint32_t none = builder->whole->profile->routines->len;
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(struct loose_edge));
    unsigned count;
    const struct call_site *site = process__details(by_parents, DETAIL_CALL_SITE, &count);

    for (; count--; site++) {
        struct loose_edge edge = {part_of(builder, site, false), MIN(site->parent, none)};

        g_array_append_val(edges, edge);
    }
    g_array_sort(edges, by_parent);
    for (unsigned i = 0; i < edges->len; i++) {
        const struct loose_edge *edge = &g_array_index(edges, struct loose_edge, i);
        struct sites_total *parent = &builder->totals[edge->parent];
        struct sites_total *callee = &builder->totals[edge->part.row->tally.routine];

        if (callee != parent && (!callee->heaviest || longest_first(edge, callee->heaviest) < 0))
            callee->heaviest = edge;
        if (!parent->edges++)
            parent->first_edge = i;
    }
    descend(builder, edges, none);
    /* A parent whose own entry was not seen cannot be reached from the top. */
    for (unsigned i = 0; i < edges->len; i++)
        if (!builder->totals[g_array_index(edges, struct loose_edge, i).parent].expanded)
            descend(builder, edges, g_array_index(edges, struct loose_edge, i).parent);
}

static void regroup(const struct builder *builder, struct process *by_place,
                    struct process *by_parents)
{
    const struct profile *profile = builder->whole->profile;
    struct process *sum = profile__sum_details(profile, DETAIL_CALL_SITE);
    g_autoptr(GHashTable) lines = g_hash_table_new(hash_line, same_line);
    unsigned count;
    const struct call_site *site = process__details(sum, DETAIL_CALL_SITE, &count);

    for (; count--; site++) {
        struct sites_total *total = &builder->totals[site->routine];
        struct call_site caller = *site, edge = *site;

        if (!builder->rows[site->routine] || (!site->calls && !site->total_ns && !site->sampled.ns))
            continue;
        amount__add(&total->calls, site->calls);
        amount__add(&total->sampled_ns, site->sampled.ns);
        total->unplaced |= site->place == PROFILE_NONE;
        caller.parent = edge.place = PROFILE_NONE;
        caller.place = first_on_line(lines, profile, site->place);
        process__add_detail(by_place, DETAIL_CALL_SITE, &caller);
        process__add_detail(by_parents, DETAIL_CALL_SITE, &edge);
    }
    process__free(sum);
}

struct calls *calls__of_profile(const struct summary *whole)
{
    struct builder builder = {whole, summary__rows_by_routine(whole),
                              g_new0(struct sites_total, whole->profile->routines->len + 1),
                              g_new(struct calls, 1)};
    struct process *by_place = process__new(0), *by_parents = process__new(0);

    builder.calls->callers = g_array_new(FALSE, FALSE, sizeof(struct caller_summary));
    builder.calls->tree = g_array_new(FALSE, FALSE, sizeof(struct call_edge));
    regroup(&builder, by_place, by_parents);
    list_callers(&builder, by_place);
    grow_tree(&builder, by_parents);
    process__free(by_place);
    process__free(by_parents);
    g_free(builder.rows);
    g_free(builder.totals);
    return builder.calls;
}

void calls__free(struct calls *calls)
{
    g_array_unref(calls->callers);
    g_array_unref(calls->tree);
    g_free(calls);
}

char *place__describe(const struct place *place, const struct profile *profile)
{
    if (!place->source && place->library == PROFILE_NONE)
        return g_strdup("code in no file");

    g_autofree char *file =
        g_path_get_basename(place->source ?: profile->libraries->pdata[place->library]);
    if (!place->source)
        return g_strdup_printf("%s+0x%" PRIx64, file, place->offset);
    return place->line ? g_strdup_printf("%s:%u", file, place->line) : g_strdup(file);
}
