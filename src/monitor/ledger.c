#include "monitor/ledger.h"

#include "monitor/accounts.h"
#include "profile/pack.h"

#include <string.h>

#define UNKNOWN_LIBRARY "(unknown)"

struct ledger {
    struct series *series;
    struct losses *losses;
    struct accounts *accounts;
};

/* One library of one process, in one snapshot. */
struct visit {
    const char *path;
    const char *implementation; /* NULL if it is not known */
    struct row *row;            /* NULL if it has expired */
    struct row *spill;          /* where routines went that found no room under `row` */
};

/* One process in one snapshot. */
struct entry {
    struct series *series;
    struct label_cache *labels;
    const struct profile *profile;
    const struct process *process;
    struct account *account; /* NULL if it began and ended since the last snapshot */
    const struct origin *origin;
    struct row *program; /* NULL until it is used */
    GArray *mapped;      /* struct mapped_library */
    GArray *visits;      /* struct visit */
    bool keeps_rows;
};

struct ledger *ledger__new(struct series *series)
{
    struct ledger *ledger = g_new(struct ledger, 1);

    ledger->series = series;
    ledger->losses = losses__new();
    ledger->accounts = accounts__new();
    return ledger;
}

void ledger__free(struct ledger *ledger)
{
    accounts__free(ledger->accounts);
    losses__free(ledger->losses);
    g_free(ledger);
}

static struct visit *visit_of(struct entry *entry, const char *path)
{
    GArray *visits = entry->visits;

    for (guint i = 0; i < visits->len; i++)
        if (g_array_index(visits, struct visit, i).path == path)
            return &g_array_index(visits, struct visit, i);
    g_array_append_vals(visits, &(struct visit){.path = path}, 1);
    return &g_array_index(visits, struct visit, visits->len - 1);
}

static struct row *program_row(struct entry *entry, bool used)
{
    if (!used)
        return series__find(entry->series, entry->origin, NULL, NULL);
    entry->program = entry->program ?: series__use(entry->series, entry->origin, NULL, NULL);
    return entry->program;
}

static struct row *library_row(struct entry *entry, struct visit *visit, bool used)
{
    struct row *program = program_row(entry, used);
    const char *labels =
        label_cache__of_library(entry->labels, visit->path, visit->implementation ?: "unknown");

    if (program)
        visit->row = used ? series__use(entry->series, entry->origin, program, labels)
                          : series__find(entry->series, entry->origin, program, labels);
    return visit->row;
}

static void add_routine(struct entry *entry, const struct routine_summary *routine)
{
    const char *path = entry->profile->libraries->pdata[routine->routine->library];
    struct topic topic = {TOPIC_ROUTINE, path, routine->routine->name};
    double values[ROUTINE_COLUMNS] = {0};

    columns__of_routine(routine, values);
    if (!account__take_gains(entry->account, topic, values, ROUTINE_COLUMNS, G_MAXDOUBLE))
        return;

    const char *labels = label_cache__of_routine(entry->labels, routine->routine);
    struct visit *visit = visit_of(entry, path);
    struct row *row = series__use(entry->series, entry->origin,
                                  visit->row ?: library_row(entry, visit, true), labels);

    if (row__is_overflow(row))
        visit->spill = row;
    row__add(row, values, ROUTINE_COLUMNS);
}

static void add_library(struct entry *entry, const struct library_summary *library)
{
    struct topic topic = {TOPIC_LIBRARY, library->path, ""};
    struct visit *visit = visit_of(entry, library->path);
    double values[LIBRARY_COLUMNS] = {0};

    columns__of_library(library, values);
    if (account__take_gains(entry->account, topic, values, LIBRARY_COLUMNS, G_MAXDOUBLE))
        row__add(visit->row ?: library_row(entry, visit, true), values, LIBRARY_COLUMNS);
}

static void add_program(struct entry *entry, const struct summary *summary)
{
    double values[PROGRAM_COLUMNS] = {0};

    columns__of_program(summary, values);
    account__take_gains(entry->account, (struct topic){TOPIC_PROGRAM, "", ""}, values,
                        PROGRAM_COLUMNS, G_MAXDOUBLE);
    values[PROGRAM_PROCESSES] = entry->process->running;

    bool used = entry->keeps_rows || values[PROGRAM_LOST_CALLS] || values[PROGRAM_LOST_THREADS];
    for (guint i = 0; i < entry->visits->len; i++)
        used |= g_array_index(entry->visits, struct visit, i).row != NULL;

    struct row *row = program_row(entry, used);
    if (row)
        row__add(row, values, PROGRAM_COLUMNS);
}

static void add_work(struct entry *entry, const struct summary *whole)
{
    struct summary *summary = summary__of_process(whole, entry->process);

    for (guint i = 0; i < summary->routines->len; i++)
        add_routine(entry, summary->routines->pdata[i]);
    for (guint i = 0; i < summary->libraries->len; i++)
        add_library(entry, summary->libraries->pdata[i]);
    add_program(entry, summary);
    summary__free(summary);
}

/* ---- The time that the figures cover ---- */

/* What a gap has grown by. */
struct lapse {
    const char *path;              /* NULL: in every library */
    const struct routine *routine; /* NULL: in all of its routines */
    double ns, unsampled_ns;
};

static struct lapse lapse_of(const struct entry *entry, const struct gap *gap, double observed_ns)
{
    const struct routine *routine =
        gap->routine == PROFILE_NONE ? NULL : entry->profile->routines->pdata[gap->routine];
    uint32_t library = routine ? routine->library : gap->library;
    const char *path = library == PROFILE_NONE ? NULL : entry->profile->libraries->pdata[library];
    struct topic topic = {TOPIC_GAP + gap->reason, path ?: "", routine ? routine->name : ""};
    /* A gap of no length casts doubt on the whole time, and that of folded processes is the longest
     * that any of them had. */
    double ns = gap->length_ns ? (double)gap->length_ns * entry->process->count
                               : (double)entry->process->wall_ns;

    account__take_gains(entry->account, topic, &ns, 1, observed_ns);
    return (struct lapse){path, routine, ns, gap->sampled ? 0 : ns};
}

/* Gaps may overlap, and then add up to more than the time observed. */
static void lengthen(double *coverage, const struct lapse *lapse)
{
    coverage[COVERAGE_UNCOUNTED] =
        MIN(coverage[COVERAGE_UNCOUNTED] + lapse->ns, coverage[COVERAGE_OBSERVED]);
    coverage[COVERAGE_UNSAMPLED] =
        MIN(coverage[COVERAGE_UNSAMPLED] + lapse->unsampled_ns, coverage[COVERAGE_OBSERVED]);
}

static void cover_routine(const struct entry *entry, const struct visit *visit,
                          const struct lapse *lapse, const double *shared, double *worst)
{
    const char *labels = label_cache__of_routine(entry->labels, lapse->routine);
    struct row *row = series__find(entry->series, entry->origin, visit->row, labels);
    double own[COVERAGE_COLUMNS];

    memcpy(own, shared, sizeof(own));
    lengthen(own, lapse);
    for (int i = 0; i < COVERAGE_COLUMNS; i++) {
        worst[i] = MAX(worst[i], own[i]);
        own[i] -= shared[i];
    }
    if (row)
        row__add(row, own, COVERAGE_COLUMNS);
}

/* A process bears on every routine of its library, since it may have called it during a gap. */
static void cover_library(const struct entry *entry, const struct visit *visit,
                          const GArray *lapses, double observed_ns)
{
    double shared[COVERAGE_COLUMNS] = {observed_ns}, worst[COVERAGE_COLUMNS];

    for (guint i = 0; i < lapses->len; i++) {
        const struct lapse *lapse = &g_array_index(lapses, struct lapse, i);

        if (!lapse->routine && (!lapse->path || lapse->path == visit->path))
            lengthen(shared, lapse);
    }
    memcpy(worst, shared, sizeof(worst));
    for (guint i = 0; i < lapses->len; i++) {
        const struct lapse *lapse = &g_array_index(lapses, struct lapse, i);

        if (lapse->routine && lapse->path == visit->path)
            cover_routine(entry, visit, lapse, shared, worst);
    }
    row__add(visit->row, worst, COVERAGE_COLUMNS);
    row__add_to_children(visit->row, row__is_overflow(visit->row) ? worst : shared,
                         COVERAGE_COLUMNS);
    if (visit->spill && !row__is_overflow(visit->row))
        row__add(visit->spill, worst, COVERAGE_COLUMNS);
}

static void add_coverage(struct entry *entry)
{
    const GArray *gaps = entry->process->gaps;
    g_autoptr(GArray) lapses = g_array_new(FALSE, FALSE, sizeof(struct lapse));
    double observed_ns = (double)entry->process->wall_ns;

    account__take_gains(entry->account, (struct topic){TOPIC_OBSERVED, "", ""}, &observed_ns, 1,
                        G_MAXDOUBLE);
    for (guint i = 0; i < gaps->len; i++) {
        struct lapse lapse = lapse_of(entry, &g_array_index(gaps, struct gap, i), observed_ns);

        if (lapse.path)
            visit_of(entry, lapse.path);
        if (lapse.ns)
            g_array_append_val(lapses, lapse);
    }
    if (gaps->len && !entry->visits->len)
        visit_of(entry, UNKNOWN_LIBRARY);
    for (guint i = 0; i < entry->visits->len; i++) {
        struct visit *visit = &g_array_index(entry->visits, struct visit, i);

        if (visit->row || library_row(entry, visit, entry->keeps_rows))
            cover_library(entry, visit, lapses, observed_ns);
    }
}

/* ---- Snapshots ---- */

/* Folded processes may have had different files at one path, whose work cannot be told apart. */
static void visit_mapped(struct entry *entry)
{
    entry->mapped = process__list_details(entry->process, DETAIL_MAPPED_LIBRARY);
    for (guint i = 0; i < entry->mapped->len; i++) {
        const struct mapped_library *mapped =
            &g_array_index(entry->mapped, struct mapped_library, i);
        guint known = entry->visits->len;
        struct visit *visit = visit_of(entry, entry->profile->libraries->pdata[mapped->library]);

        visit->implementation = entry->visits->len > known ? mapped->implementation : NULL;
    }
}

static void open_entry(struct ledger *ledger, struct entry *entry, uint64_t now_ns)
{
    const struct process *process = entry->process;
    bool is_new;

    entry->series = ledger->series;
    entry->visits = g_array_new(FALSE, FALSE, sizeof(struct visit));
    entry->account = accounts__open(ledger->accounts, process, now_ns, &is_new);
    entry->keeps_rows = process->job || is_new;
    entry->origin = label_cache__of_process(entry->labels, process);
    visit_mapped(entry);
}

static void close_entry(struct ledger *ledger, struct entry *entry)
{
    if (entry->account && !entry->process->running)
        accounts__close(ledger->accounts, entry->account);
    g_array_unref(entry->visits);
    g_array_unref(entry->mapped);
}

void ledger__add(struct ledger *ledger, const struct snapshot *snapshot, uint64_t generation)
{
    const struct profile *profile = snapshot->profile;
    struct summary *whole = summary__of_runs(profile);
    uint64_t now_ns = whole->wall_ns;
    guint count = profile->processes->len;
    struct label_cache *labels = label_cache__new();
    g_autofree struct entry *entries = g_new0(struct entry, count + 1);

    losses__add(ledger->losses, snapshot);
    series__begin(ledger->series, generation, now_ns);
    for (guint i = 0; i < count; i++) {
        entries[i] = (struct entry){
            .labels = labels, .profile = profile, .process = profile->processes->pdata[i]};
        open_entry(ledger, &entries[i], now_ns);
    }
    /* All rows must be there before coverage is added to them. */
    for (guint i = 0; i < count; i++)
        add_work(&entries[i], whole);
    for (guint i = 0; i < count; i++)
        add_coverage(&entries[i]);
    for (guint i = 0; i < count; i++)
        close_entry(ledger, &entries[i]);
    series__add_losses(ledger->series, ledger->losses);
    series__expire(ledger->series, snapshot);
    accounts__expire(ledger->accounts, now_ns);
    label_cache__free(labels);
    summary__free(whole);
}
