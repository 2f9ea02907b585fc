#include "advice/whereabouts.h"

#include "base/order.h"
#include "profile/amount.h"
#include "profile/pack.h"

#define MOST_SITES 5

/* The program's own come first, since they are what the user can change. */
static int most_important_first(const void *left, const void *right, void *views)
{
    const struct caller_summary *one = *(struct caller_summary *const *)left;
    const struct caller_summary *other = *(struct caller_summary *const *)right;

    return views__is_own(views, other->place) - views__is_own(views, one->place)
               ?: amount__larger_first(one->part.time.ns, other->part.time.ns)
               ?: amount__larger_first(one->part.calls, other->part.calls);
}

static void add_sites(const struct draft *draft, const struct views *views)
{
    g_autoptr(GPtrArray) callers = g_ptr_array_new();

    for (guint i = 0; i < draft->routines->len; i++) {
        uint32_t routine = g_array_index(draft->routines, uint32_t, i);

        for (GList *item = views->breakdown->parts[routine].callers; item; item = item->next)
            if (((struct caller_summary *)item->data)->place)
                g_ptr_array_add(callers, item->data);
    }
    g_ptr_array_sort_with_data(callers, most_important_first, (void *)views);
    for (guint i = 0; i < MIN(callers->len, MOST_SITES); i++) {
        const struct caller_summary *caller = callers->pdata[i], *first = callers->pdata[0];
        g_autofree char *where = place__describe(caller->place, views->whole->profile);

        if (views__is_own(views, caller->place) == views__is_own(views, first->place))
            finding__add_site(draft->finding, caller->part.row->routine->name, where,
                              caller->place);
    }
}

/* `wanted` has, for each routine, the lists of ranks that its callers go into. */
static void add_rank(const struct process *process, GSList *const *wanted)
{
    for (guint i = 0; i < process->threads->len; i++) {
        g_autoptr(GArray) tallies = thread__tallies(process->threads->pdata[i]);

        for (guint j = 0; j < tallies->len; j++) {
            const struct tally *tally = &g_array_index(tallies, struct tally, j);

            for (GSList *item = wanted[tally->routine]; item; item = item->next) {
                GArray *ranks = item->data;

                if (tally__is_used(tally) &&
                    (!ranks->len || g_array_index(ranks, int, ranks->len - 1) != process->rank))
                    g_array_append_val(ranks, process->rank);
            }
        }
    }
}

static void add_ranks(const GPtrArray *drafts, const struct profile *profile)
{
    g_autofree GSList **wanted = g_new0(GSList *, profile->routines->len + 1);
    bool any = false;

    for (guint i = 0; i < drafts->len; i++) {
        const struct draft *draft = drafts->pdata[i];

        for (guint j = 0; !draft->finding->ranks->len && j < draft->routines->len; j++) {
            GSList **lists = &wanted[g_array_index(draft->routines, uint32_t, j)];

            *lists = g_slist_prepend(*lists, draft->finding->ranks);
            any = true;
        }
    }
    for (guint i = 0; any && i < profile->processes->len; i++)
        if (((struct process *)profile->processes->pdata[i])->rank >= 0)
            add_rank(profile->processes->pdata[i], wanted);
    for (guint i = 0; i < profile->routines->len; i++)
        g_slist_free(wanted[i]);
}

static int ascending(const void *left, const void *right)
{
    return ORDER(*(const int *)left, *(const int *)right);
}

/* Of an array of integers that are not negative. */
static void sort_uniquely(GArray *array)
{
    int *numbers = (int *)array->data;
    guint kept = 0;

    g_array_sort(array, ascending);
    for (guint i = 0; i < array->len; i++)
        if (!kept || numbers[i] != numbers[kept - 1])
            numbers[kept++] = numbers[i];
    g_array_set_size(array, kept);
}

void whereabouts__complete(GPtrArray *drafts, const struct views *views)
{
    add_ranks(drafts, views->whole->profile);
    for (guint i = 0; i < drafts->len; i++) {
        const struct draft *draft = drafts->pdata[i];

        sort_uniquely(draft->finding->ranks);
        sort_uniquely(draft->routines);
        if (!draft->finding->sites->len)
            add_sites(draft, views);
    }
}
