#include "profile/comparison.h"

#include "profile/amount.h"

#include <math.h>

static bool is_open_ended(struct figure figure)
{
    return figure.quality > QUALITY_ESTIMATE;
}

static bool is_surely_shorter(struct figure one, struct figure other)
{
    return !is_open_ended(one) && other.quality != QUALITY_UNKNOWN &&
           amount__sum(one.ns, one.error_ns) < amount__less(other.ns, other.error_ns);
}

static enum verdict judge(struct figure first, struct figure second)
{
    if (is_surely_shorter(second, first))
        return VERDICT_FASTER;
    if (is_surely_shorter(first, second))
        return VERDICT_SLOWER;
    return is_open_ended(first) || is_open_ended(second) ? VERDICT_UNDECIDED : VERDICT_WITHIN_ERROR;
}

struct ratio ratio__of(struct figure first, struct figure second)
{
    struct ratio ratio = {.measure.quality = QUALITY_UNKNOWN, .verdict = judge(first, second)};
    enum quality worst = MAX(first.quality, second.quality);

    if (!first.ns || worst == QUALITY_UNKNOWN || (is_open_ended(first) && is_open_ended(second)))
        return ratio;
    ratio.measure.value = (double)second.ns / (double)first.ns;
    ratio.measure.quality = is_open_ended(first) ? QUALITY_UPPER_BOUND : worst;
    ratio.error = hypot((double)second.error_ns, ratio.measure.value * (double)first.error_ns) /
                  (double)first.ns;
    return ratio;
}

const char *verdict__name(enum verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_FASTER] = "faster",
        [VERDICT_SLOWER] = "slower",
        [VERDICT_WITHIN_ERROR] = "within_error",
        [VERDICT_UNDECIDED] = "undecided",
        [VERDICT_ONLY_FIRST] = "only_a",
        [VERDICT_ONLY_SECOND] = "only_b",
    };

    return names[verdict];
}

static void free_routine(gpointer data)
{
    struct compared_routine *routine = data;

    for (int side = 0; side < SIDES_COMPARED; side++)
        g_ptr_array_unref(routine->sides[side].rows);
    g_free(routine);
}

static struct compared_routine *add_routine(struct comparison *comparison, const char *name)
{
    struct compared_routine *routine = g_new0(struct compared_routine, 1);

    routine->name = name;
    for (int side = 0; side < SIDES_COMPARED; side++)
        routine->sides[side].rows = g_ptr_array_new();
    g_ptr_array_add(comparison->routines, routine);
    return routine;
}

static void add_row(struct compared_side *side, const struct routine_summary *row)
{
    if (side->rows->len) {
        tally__add(&side->sum.tally, &row->tally);
        figure__add(&side->sum.total, row->total);
        side->sum.complete = side->sum.complete && row->complete;
    } else {
        side->sum = *row;
    }
    g_ptr_array_add(side->rows, (void *)row);
}

static uint64_t longer_ns(const struct compared_routine *routine)
{
    return MAX(routine->sides[0].sum.total.ns, routine->sides[1].sum.total.ns);
}

static int longest_first(gconstpointer left, gconstpointer right)
{
    const struct compared_routine *one = *(struct compared_routine *const *)left;
    const struct compared_routine *other = *(struct compared_routine *const *)right;

    return amount__larger_first(longer_ns(one), longer_ns(other)) ?: strcmp(one->name, other->name);
}

static struct ratio compare(const struct compared_routine *routine)
{
    const struct compared_side *sides = routine->sides;

    if (sides[0].rows->len && sides[1].rows->len)
        return ratio__of(sides[0].sum.total, sides[1].sum.total);
    return (struct ratio){.measure.quality = QUALITY_UNKNOWN,
                          .verdict = sides[0].rows->len ? VERDICT_ONLY_FIRST : VERDICT_ONLY_SECOND};
}

struct comparison *comparison__new(const struct summary *first, const struct summary *second,
                                   family_fn *family_of)
{
    struct comparison *comparison = g_new(struct comparison, 1);
    g_autoptr(GHashTable) families = g_hash_table_new(g_str_hash, g_str_equal);

    *comparison =
        (struct comparison){{first, second}, g_ptr_array_new_with_free_func(free_routine)};
    for (int side = 0; side < SIDES_COMPARED; side++) {
        for (guint i = 0; i < comparison->sides[side]->routines->len; i++) {
            const struct routine_summary *row = comparison->sides[side]->routines->pdata[i];
            const char *family = family_of(row->routine->name);
            struct compared_routine *routine = g_hash_table_lookup(families, family);

            if (!routine) {
                routine = add_routine(comparison, row->routine->name);
                g_hash_table_insert(families, (void *)family, routine);
            }
            if (!g_str_equal(routine->name, row->routine->name))
                routine->name = family;
            add_row(&routine->sides[side], row);
        }
    }
    for (guint i = 0; i < comparison->routines->len; i++) {
        struct compared_routine *routine = comparison->routines->pdata[i];

        routine->ratio = compare(routine);
    }
    g_ptr_array_sort(comparison->routines, longest_first);
    return comparison;
}

void comparison__free(struct comparison *comparison)
{
    g_ptr_array_unref(comparison->routines);
    g_free(comparison);
}
