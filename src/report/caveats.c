#include "report/caveats.h"

#include "base/order.h"
#include "base/plural.h"
#include "profile/costs.h"

#include <math.h>

#define NAMES_SHOWN 5
#define NOTES_SHOWN 20

/* A few names, and the number of the others. */
struct names {
    GString *text;
    unsigned count;
};

static G_GNUC_PRINTF(3, 4) void say(GPtrArray *list, const char *label, const char *format, ...)
{
    struct caveat *caveat = g_new(struct caveat, 1);
    va_list arguments;

    va_start(arguments, format);
    *caveat = (struct caveat){label, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_ptr_array_add(list, caveat);
}

static void free_caveat(gpointer caveat)
{
    g_free(((struct caveat *)caveat)->text);
    g_free(caveat);
}

static void add_name(struct names *names, const char *name, const char *detail)
{
    if (!names->text)
        names->text = g_string_new(NULL);
    if (names->count++ < NAMES_SHOWN)
        g_string_append_printf(names->text, "%s%s%s", names->text->len ? ", " : "", name, detail);
}

/* The caller owns the result; NULL if there is no name. */
static char *finish_names(struct names *names)
{
    if (names->count > NAMES_SHOWN)
        g_string_append_printf(names->text, " and %u more", names->count - NAMES_SHOWN);
    return names->text ? g_string_free(names->text, FALSE) : NULL;
}

/* The place of its routine in the report; those without a row come last. */
static unsigned place_of(const struct gap *gap, GHashTable *places)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(places, GUINT_TO_POINTER(gap->routine))) - 1;
}

static int longest_routine_first(const void *left, const void *right, void *places)
{
    const struct gap *a = &(*(struct gap_group *const *)left)->gap;
    const struct gap *b = &(*(struct gap_group *const *)right)->gap;

    return ORDER(place_of(a, places), place_of(b, places)) ?: ORDER(a->from_ns, b->from_ns);
}

static const char *subject_of(const struct profile *profile, const struct gap *gap)
{
    if (gap->routine != PROFILE_NONE)
        return ((struct routine *)profile->routines->pdata[gap->routine])->name;
    if (gap->library == PROFILE_NONE)
        return "all routines";
    return basename(profile->libraries->pdata[gap->library]);
}

/* The caller owns the result. */
static char *describe_cost_limit(const struct profile *profile, enum gap_reason reason)
{
    for (unsigned i = 0; reason <= GAP_COST_LIMIT && i < profile->runs->len; i++) {
        double limit_s = ((const struct run *)profile->runs->pdata[i])->cost_limit_s;

        if (limit_s)
            return g_strdup_printf(" (%s%g s)", reason == GAP_SHED ? "the cost limit is " : "",
                                   limit_s);
    }
    return g_strdup("");
}

static void list_gaps(const struct summary *summary, GPtrArray *list, GPtrArray *groups,
                      enum gap_reason reason)
{
    static const char *const phrases[GAP_REASONS][2] = {
        [GAP_SHED] = {"Shed", "Detached to stay within the budget"},
        [GAP_COST_LIMIT] = {"Cut off", "Detached when a process reached its cost limit"},
        [GAP_LATE] = {"Late", "Running before the probes were in place"},
        [GAP_SUSPENDED] = {"Paused", "Not recorded while the profiler was stopped"},
        [GAP_TABLE_FULL] = {"Lost", "Missing for want of room, which --table-size adds"},
        [GAP_UNPROBED] = {"Unprobed", "Without probes"},
    };
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    struct names names = {0};

    for (unsigned i = 0; i < groups->len; i++) {
        const struct gap *gap = &((struct gap_group *)groups->pdata[i])->gap;
        const char *subject = subject_of(summary->profile, gap);
        g_autofree char *when = NULL;

        if (gap->reason != reason || !g_hash_table_add(seen, (void *)subject))
            continue;
        if (reason == GAP_SHED || !gap->length_ns)
            when = g_strdup_printf(" at %.2f s", gap->from_ns / 1e9);
        else
            when = g_strdup_printf(" at %.2f s for %s", gap->from_ns / 1e9,
                                   cell__time(gap->length_ns).text);
        add_name(&names, subject, when);
    }

    g_autofree char *named = finish_names(&names);
    g_autofree char *limit = describe_cost_limit(summary->profile, reason);
    if (named)
        say(list, phrases[reason][0], "%s%s: %s.", phrases[reason][1], limit, named);
}

/* Names the routines in whose tally the counter at `field` is not 0. */
static void list_calls(const struct summary *summary, GPtrArray *list, size_t field,
                       const char *lead, const char *phrase)
{
    struct names names = {0};

    for (unsigned i = 0; i < summary->routines->len; i++) {
        const struct routine_summary *row = summary->routines->pdata[i];
        uint64_t calls = G_STRUCT_MEMBER(uint64_t, &row->tally, field);
        g_autofree char *detail = g_strdup_printf(" (%s)", cell__count(calls).text);

        if (calls)
            add_name(&names, row->routine->name, detail);
    }

    g_autofree char *named = finish_names(&names);
    if (named)
        say(list, lead, "%s: %s.", phrase, named);
}

static void list_notes(const struct profile *profile, GPtrArray *list)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (unsigned i = 0; i < profile->runs->len; i++) {
        const GPtrArray *notes = ((struct run *)profile->runs->pdata[i])->notes;

        for (unsigned j = 0; j < notes->len; j++)
            if (g_hash_table_add(seen, notes->pdata[j]) && g_hash_table_size(seen) <= NOTES_SHOWN)
                say(list, "Note", "%s", (char *)notes->pdata[j]);
    }
    if (g_hash_table_size(seen) > NOTES_SHOWN)
        say(list, "Note", "--format json has %u more notes.",
            g_hash_table_size(seen) - NOTES_SHOWN);
}

/* The caller owns the result. */
static char *describe_cost(const struct summary *summary, uint64_t ns)
{
    double share = costs__share(summary, ns);

    if (isnan(share))
        return g_strdup(cell__time(ns).text);
    return g_strdup_printf("%s (%.*f%% of the run)", cell__time(ns).text, share < 0.1, 100 * share);
}

static void list_hint(const struct summary *summary, GPtrArray *list, const GPtrArray *groups)
{
    struct figure cost = costs__of_exact(summary);
    g_autofree char *amount = describe_cost(summary, cost.ns);
    bool limited = false;

    for (unsigned i = 0; i < groups->len; i++)
        limited |= ((struct gap_group *)groups->pdata[i])->gap.reason <= GAP_COST_LIMIT;
    if (limited && cost.ns && cost.quality != QUALITY_UNKNOWN)
        say(list, "Exact", "--exact counts and times every call, and would add %s %s.",
            cost.quality == QUALITY_ESTIMATE ? "about" : "at least", amount);
    else if (limited)
        say(list, "Exact", "--exact counts and times every call, at %s for each.",
            cell__time(summary->call_cost_ns).text);
}

/* A job's profile from the monitor knows only some of these. */
static void describe_probes(GString *text, const struct fixed_costs *fixed)
{
    g_autofree char *copied = g_format_size_full(fixed->copied_bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *plain = g_str_to_ascii(copied, "C");
    const char *ending = plural(fixed->probes, "s");

    if (fixed->arm_ns)
        g_string_append_printf(text, " Arming %s probe%s took %s", cell__count(fixed->probes).text,
                               ending, cell__time(fixed->arm_ns).text);
    else
        g_string_append_printf(text, " Up to %s probe%s in place", cell__count(fixed->probes).text,
                               ending);
    if (fixed->leave_ns)
        g_string_append_printf(text, ", leaving %s", cell__time(fixed->leave_ns).text);
    if (fixed->exec_ns || fixed->copied_bytes)
        g_string_append_printf(text, "; they add %s to an exec and %s to a process",
                               cell__time(fixed->exec_ns).text, plain);
    g_string_append_c(text, '.');
}

static void list_costs(const struct summary *summary, GPtrArray *list)
{
    struct fixed_costs fixed = costs__fixed(summary->profile);
    g_autofree char *overhead = describe_cost(summary, summary->overhead_ns);
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "Probes and samples: about %s.", overhead);
    if (fixed.delay_ns)
        g_string_append_printf(text, " Start delayed by %s.", cell__time(fixed.delay_ns).text);
    if (fixed.probes)
        describe_probes(text, &fixed);
    if (fixed.outside_ns)
        g_string_append_printf(text, " Processes outside the scope paid %s.",
                               cell__time(fixed.outside_ns).text);
    say(list, "Cost", "%s", text->str);
}

GPtrArray *caveats__list(const struct summary *summary)
{
    GPtrArray *list = g_ptr_array_new_with_free_func(free_caveat);
    const GPtrArray *unsorted = gaps__groups(summary->gaps);
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);

    g_ptr_array_extend(groups, (GPtrArray *)unsorted, NULL, NULL);
    for (unsigned i = 0; i < summary->routines->len; i++) {
        const struct routine_summary *row = summary->routines->pdata[i];

        g_hash_table_insert(places, GUINT_TO_POINTER(row->tally.routine), GUINT_TO_POINTER(i + 1));
    }
    g_ptr_array_sort_with_data(groups, longest_routine_first, places);
    for (enum gap_reason reason = 0; reason < GAP_REASONS; reason++)
        list_gaps(summary, list, groups, reason);
    if (summary->lost_calls)
        say(list, "Lost", "%s calls were seen but could not be recorded.",
            cell__count(summary->lost_calls).text);
    list_calls(summary, list, offsetof(struct tally, in_progress), "Open",
               "Calls in progress at the end, with their time so far");
    list_calls(summary, list, offsetof(struct tally, missed_calls), "Untimed",
               "Calls whose return was not seen, so that their time is missing");
    list_calls(summary, list, offsetof(struct tally, sampled_calls), "Sampled",
               "Calls that were counted, and whose time is from samples");
    list_notes(summary->profile, list);
    list_hint(summary, list, groups);
    list_costs(summary, list);
    return list;
}

void caveats__write(const struct summary *summary, const struct page *page)
{
    g_autoptr(GPtrArray) list = caveats__list(summary);

    for (unsigned i = 0; i < list->len; i++) {
        const struct caveat *caveat = list->pdata[i];
        g_autofree char *lead = g_strdup_printf("%-9s", caveat->label);

        page__say(page, lead, "%s", caveat->text);
    }
}
