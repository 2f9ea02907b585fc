#include "advice/api.h"
#include "advice/rule.h"
#include "advice/views.h"
#include "advice/waits.h"
#include "advice/whereabouts.h"
#include "base/clock.h"
#include "base/order.h"
#include "profile/amount.h"

/* A finding is trivial below these. Any two ranks wait a little for each other. */
#define LEAST_SHARE 0.01
#define LEAST_MEASURED_NS (5 * MILLISECOND)
#define LEAST_ESTIMATED_NS MILLISECOND

struct sitting {
    struct inquiry inquiry;
    bool keeps_trivial;
    GPtrArray *accepted; /* struct draft */
};

/* Enough for a rule that looks at every routine of every process. */
static struct limits limits_for(const struct summary *whole, const struct views *views)
{
    const struct profile *profile = whole->profile;
    uint64_t entries = (uint64_t)profile->processes->len + profile->routines->len +
                       views->breakdown->shapes->len + views->breakdown->calls->callers->len;

    return (struct limits){2 * SECOND + entries * MILLISECOND, (64 << 20) + entries * 2048};
}

static int by_order(const void *left, const void *right)
{
    const struct rule *one = left, *other = right;

    return ORDER(one->order, other->order) ?: strcmp(one->file->name, other->file->name);
}

/* struct rule: those that can run, in their order. */
static GArray *read_rules(const struct rulebook *book, struct inquiry *inquiry)
{
    GArray *rules = g_array_new(FALSE, FALSE, sizeof(struct rule));

    g_array_set_clear_func(rules, rule__clear);
    for (guint i = 0; i < book->files->len; i++) {
        struct rule rule = {.file = book->files->pdata[i]};
        char *failure = rule__read(&rule, inquiry);

        if (failure)
            g_ptr_array_add(inquiry->advice->failures, failure);
        if (!failure && rule.title)
            g_array_append_val(rules, rule);
        else
            rule__clear(&rule);
    }
    g_array_sort(rules, by_order);
    return rules;
}

/* Starting and ending MPI can be most of a short trial, and is nothing beside a real job. */
static uint64_t working_time(const struct summary *whole)
{
    uint64_t ns = whole->run_ns;

    for (guint i = 0; i < whole->routines->len; i++) {
        const struct routine_summary *row = whole->routines->pdata[i];

        if (mpi_call__is_outside_wall(row->routine->name))
            ns = amount__less(ns, row->run_self.ns);
    }
    return ns;
}

static bool is_trivial(struct figure lost, uint64_t working_ns)
{
    return lost.quality != QUALITY_UNKNOWN &&
           (lost.ns < (lost.quality == QUALITY_ESTIMATE ? LEAST_ESTIMATED_NS : LEAST_MEASURED_NS) ||
            (double)lost.ns < LEAST_SHARE * (double)working_ns);
}

static void take_findings(struct sitting *sitting, const struct rule *rule, GHashTable *kept_claims)
{
    struct inquiry *inquiry = &sitting->inquiry;
    uint64_t working_ns = working_time(inquiry->whole);

    for (guint i = 0; i < inquiry->notes->len; i++)
        g_ptr_array_add(inquiry->advice->notes, g_strdup(inquiry->notes->pdata[i]));
    for (guint i = 0; i < inquiry->drafts->len; i++) {
        struct draft *draft = inquiry->drafts->pdata[i];
        struct finding *finding = draft->finding;

        if (!finding->lost.ns && finding->lost.quality != QUALITY_UNKNOWN)
            continue;
        if (!sitting->keeps_trivial && is_trivial(finding->lost, working_ns)) {
            inquiry->advice->trivial++;
            continue;
        }
        finding->rule = g_strdup(rule->file->name);
        finding->title = g_strdup(rule->title);
        finding->description = g_strdup(rule->description);
        g_hash_table_add(kept_claims, GUINT_TO_POINTER(draft->claim));
        g_ptr_array_add(sitting->accepted, g_memdup2(draft, sizeof(*draft)));
        *draft = (struct draft){0};
    }
}

/* Nothing is kept of a rule that fails. */
static void apply(struct sitting *sitting, struct rule *rule)
{
    struct inquiry *inquiry = &sitting->inquiry;
    g_autoptr(GHashTable) kept_claims = g_hash_table_new(NULL, NULL);
    char *failure = rule__run(rule, inquiry);

    if (failure)
        g_ptr_array_add(inquiry->advice->failures, failure);
    else
        take_findings(sitting, rule, kept_claims);
    claims__settle(inquiry->claims, kept_claims);
    g_ptr_array_set_size(inquiry->drafts, 0);
    g_ptr_array_set_size(inquiry->notes, 0);
    inquiry->listed = 0;
}

static int worst_first(const void *left, const void *right)
{
    return amount__larger_first((*(struct finding *const *)left)->lost.ns,
                                (*(struct finding *const *)right)->lost.ns);
}

static void conclude(struct sitting *sitting)
{
    struct inquiry *inquiry = &sitting->inquiry;

    whereabouts__complete(sitting->accepted, inquiry->views);
    for (guint i = 0; i < sitting->accepted->len; i++)
        g_ptr_array_add(inquiry->advice->findings,
                        g_steal_pointer(&((struct draft *)sitting->accepted->pdata[i])->finding));
    g_ptr_array_sort(inquiry->advice->findings, worst_first);
}

static void inquire(struct advice *advice, const struct summary *whole, const struct rulebook *book)
{
    g_autoptr(GPtrArray) drafts = g_ptr_array_new_with_free_func(draft__free);
    g_autoptr(GPtrArray) accepted = g_ptr_array_new_with_free_func(draft__free);
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    struct views *views = views__new(whole);
    struct sitting sitting = {{.whole = whole,
                               .advice = advice,
                               .claims = claims__new(whole),
                               .limits = limits_for(whole, views),
                               .views = views,
                               .drafts = drafts,
                               .notes = notes},
                              book->keeps_trivial,
                              accepted};
    g_autoptr(GArray) rules = read_rules(book, &sitting.inquiry);

    for (guint i = 0; i < rules->len; i++) {
        struct rule *rule = &g_array_index(rules, struct rule, i);

        if (!rule->needs_trace || api_trace__prepare(&sitting.inquiry))
            apply(&sitting, rule);
    }
    conclude(&sitting);
    g_clear_pointer(&sitting.inquiry.waits, waits__free);
    claims__free(sitting.inquiry.claims);
    views__free(views);
}

struct advice *advice__new(const struct summary *whole, const struct rulebook *rules)
{
    struct advice *advice = g_new0(struct advice, 1);
    struct rulebook *built_in = rules ? NULL : rulebook__load(NULL, NULL);

    advice->findings = g_ptr_array_new_with_free_func(finding__free);
    advice->failures = g_ptr_array_new_with_free_func(g_free);
    advice->notes = g_ptr_array_new_with_free_func(g_free);
    advice->run_ns = whole->run_ns;
    inquire(advice, whole, rules ?: built_in);
    rulebook__free(built_in);
    return advice;
}

void advice__free(struct advice *advice)
{
    if (!advice)
        return;
    g_ptr_array_unref(advice->findings);
    g_ptr_array_unref(advice->failures);
    g_ptr_array_unref(advice->notes);
    g_free(advice);
}
