#include "profile/timeline.h"

#include "base/clock.h"
#include "base/order.h"
#include "profile/amount.h"

/* A slice with this much of itself in one step is taken to lie in it. */
#define NEARLY_ALL 0.98

struct placed_run {
    const struct run *run;
    uint64_t from_ns;
};

static int earliest_first(const void *left, const void *right)
{
    return ORDER(((const struct placed_run *)left)->run->started,
                 ((const struct placed_run *)right)->run->started);
}

/* The caller owns the result, which has an entry for each run. */
static struct placed_run *line_up(const struct profile *profile, uint64_t *length_ns)
{
    struct placed_run *runs = g_new0(struct placed_run, profile->runs->len + 1);

    for (guint i = 0; i < profile->runs->len; i++)
        runs[i].run = profile->runs->pdata[i];
    qsort(runs, profile->runs->len, sizeof(*runs), earliest_first);
    *length_ns = 0;
    for (guint i = 0; i < profile->runs->len; i++) {
        if (i) {
            double later_s = (double)runs[i].run->started - (double)runs[i - 1].run->started;
            uint64_t from_ns =
                amount__sum(runs[i - 1].from_ns, amount__from_real(later_s * SECOND));

            runs[i].from_ns = MIN(from_ns, *length_ns);
        }
        *length_ns = MAX(*length_ns, amount__sum(runs[i].from_ns, runs[i].run->wall_ns));
    }
    return runs;
}

uint64_t timeline__length(const struct profile *profile)
{
    uint64_t length_ns;

    g_free(line_up(profile, &length_ns));
    return length_ns;
}

/* The mean length of the slices; 0 if there are none. */
static uint64_t usual_slice(const struct profile *profile)
{
    uint64_t sum_ns = 0, count = 0;

    for (guint i = 0; i < profile->runs->len; i++) {
        const GArray *slices = ((const struct run *)profile->runs->pdata[i])->slices;

        for (guint j = 0; j < slices->len; j++, count++)
            amount__add(&sum_ns, MAX(g_array_index(slices, struct slice, j).length_ns, 1));
    }
    return count ? sum_ns / count : 0;
}

static void free_row(gpointer data)
{
    struct timeline_row *row = data;

    g_free(row->ns);
    g_free(row->estimated);
    g_free(row);
}

static struct timeline_row *add_row(struct timeline *timeline, uint32_t library)
{
    struct timeline_row *row = g_new0(struct timeline_row, 1);

    row->library = library;
    row->ns = g_new0(uint64_t, timeline->steps);
    row->estimated = g_new0(bool, timeline->steps);
    g_ptr_array_add(timeline->rows, row);
    return row;
}

static void share_out(const struct timeline *timeline, struct timeline_row *row,
                      const struct slice *slice, uint64_t run_from_ns)
{
    uint64_t from_ns = amount__sum(run_from_ns, slice->from_ns), left_ns = slice->ns;
    double length_ns = MAX(slice->length_ns, 1);

    amount__add(&row->total_ns, slice->ns);
    for (unsigned step = MIN(from_ns / timeline->step_ns, timeline->steps - 1); left_ns; step++) {
        double passed = ((step + 1.0) * timeline->step_ns - from_ns) / length_ns;
        bool is_last = passed >= 1 || step + 1 == timeline->steps;
        uint64_t after_ns = is_last ? 0 : amount__from_real((1 - passed) * slice->ns);
        uint64_t ns = amount__less(left_ns, after_ns);

        amount__add(&row->ns[step], ns);
        row->estimated[step] |= slice->estimated || ns < NEARLY_ALL * slice->ns;
        left_ns -= ns;
    }
}

static int longest_first(gconstpointer left, gconstpointer right)
{
    return amount__larger_first((*(struct timeline_row *const *)left)->total_ns,
                                (*(struct timeline_row *const *)right)->total_ns);
}

struct timeline *timeline__new(const struct profile *profile, unsigned most_steps)
{
    struct timeline *timeline = g_new0(struct timeline, 1);
    uint64_t length_ns, usual_ns = usual_slice(profile);
    g_autofree struct placed_run *runs = line_up(profile, &length_ns);
    g_autofree struct timeline_row **rows =
        g_new0(struct timeline_row *, profile->libraries->len + 1);

    timeline->rows = g_ptr_array_new_with_free_func(free_row);
    if (!usual_ns || !length_ns || !most_steps)
        return timeline;
    timeline->steps = CLAMP(length_ns / usual_ns, 1, most_steps);
    timeline->step_ns = (length_ns + timeline->steps - 1) / timeline->steps;
    for (guint i = 0; i < profile->runs->len; i++) {
        for (guint j = 0; j < runs[i].run->slices->len; j++) {
            const struct slice *slice = &g_array_index(runs[i].run->slices, struct slice, j);

            if (!rows[slice->library])
                rows[slice->library] = add_row(timeline, slice->library);
            share_out(timeline, rows[slice->library], slice, runs[i].from_ns);
        }
    }
    g_ptr_array_sort(timeline->rows, longest_first);
    return timeline;
}

void timeline__free(struct timeline *timeline)
{
    g_ptr_array_unref(timeline->rows);
    g_free(timeline);
}
