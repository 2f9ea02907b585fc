#include "top/history.h"

#include "base/order.h"
#include "profile/amount.h"
#include "top/effort.h"

#include <inttypes.h>

#define EARLIER_JOBS "earlier"

static void free_entry(void *pointer)
{
    struct entry *entry = pointer;

    for (enum span span = 0; span < SPANS; span++)
        process__free(entry->spans[span]);
    g_hash_table_unref(entry->open);
    g_free(entry->key);
    g_free(entry->job_key);
    g_free(entry);
}

struct history *history__new(void)
{
    struct history *history = g_new0(struct history, 1);

    history->names = profile__new();
    profile__add_run(history->names);
    history->entries = g_ptr_array_new_with_free_func(free_entry);
    history->keys = g_hash_table_new(g_str_hash, g_str_equal);
    history->losses = losses__new();
    return history;
}

void history__free(struct history *history)
{
    g_hash_table_unref(history->keys);
    g_ptr_array_unref(history->entries);
    profile__free(history->names);
    losses__free(history->losses);
    g_free(history);
}

/* Outside the scheduler, each user's processes stand for a job. The caller owns the result. */
static char *job_key_of(const struct process *process)
{
    return process->job ? g_strdup_printf("job %s %" PRId64, process->job, process->uid)
                        : g_strconcat("user ", process->user, NULL);
}

static struct entry *entry_for(struct history *history, const char *key,
                               const struct process *labels)
{
    struct entry *entry = g_hash_table_lookup(history->keys, key);

    if (!entry) {
        entry = g_new(struct entry, 1);
        *entry = (struct entry){.key = g_strdup(key),
                                .job_key = job_key_of(labels),
                                .spans = {effort__new(labels), effort__new(labels)},
                                .open = g_hash_table_new(NULL, NULL)};
        g_ptr_array_add(history->entries, entry);
        g_hash_table_insert(history->keys, entry->key, entry);
    }
    entry->snapshot = history->snapshots;
    return entry;
}

/* The entry of the ended processes of a job; with no process, that of all earlier jobs. */
static struct entry *folded_entry(struct history *history, const struct process *process)
{
    struct process labels = {.rank = -1};

    if (process) {
        labels.job = process->job;
        labels.user = process->user;
        labels.uid = process->uid;
    } else {
        labels.job = (char *)"(earlier jobs)";
    }

    g_autofree char *key = process ? job_key_of(process) : g_strdup(EARLIER_JOBS);
    return entry_for(history, key, &labels);
}

static void note_open_calls(struct entry *entry)
{
    const GArray *tallies = effort__tallies(entry->spans[SPAN_WHOLE]);

    for (guint i = 0; i < tallies->len; i++) {
        const struct tally *tally = &g_array_index(tallies, struct tally, i);

        if (tally->in_progress)
            g_hash_table_add(entry->open, GUINT_TO_POINTER(tally->routine));
    }
}

static void replace(struct process **place, struct process *process)
{
    process__free(*place);
    *place = process;
}

static void update_process(struct history *history, const struct process *process,
                           const struct profile *from)
{
    g_autofree char *key = g_strdup_printf("%d %" PRIu64, process->pid, process->from_ns);
    struct entry *entry = entry_for(history, key, process);
    struct process *now = effort__new(process);

    effort__add(now, history->names, process, from);
    note_open_calls(entry);
    replace(&entry->spans[SPAN_INTERVAL], effort__between(entry->spans[SPAN_WHOLE], now));
    replace(&entry->spans[SPAN_WHOLE], now);
    note_open_calls(entry);
    g_free(entry->job_key);
    entry->job_key = job_key_of(process);
}

static void forget(struct history *history, struct entry *entry)
{
    g_hash_table_remove(history->keys, entry->key);
    g_ptr_array_remove(history->entries, entry);
}

/* No process in it was ever shown as running, so all of its work is new. */
static void add_folded(struct history *history, const struct process *process,
                       const struct profile *from)
{
    struct entry *sum = folded_entry(history, process);

    for (enum span span = 0; span < SPANS; span++)
        effort__add(sum->spans[span], history->names, process, from);
}

/* Any entry of a job stands for the processes of it that may have gone unseen. */
static void add_losses(const struct history *history, struct entry *entry)
{
    struct process *whole = entry->spans[SPAN_WHOLE];
    struct loss loss = losses__of(history->losses, whole->job, whole->uid);
    bool is_fresh_copy = whole->pid && entry->snapshot == history->snapshots;

    loss.length_ns = loss__take(loss, &entry->losses_ns);
    entry->missed_ns += loss.length_ns;

    struct gap gap = loss__gap(loss);
    if (gap.length_ns)
        process__add_gap(entry->spans[SPAN_INTERVAL], &gap);
    if (is_fresh_copy)
        gap.length_ns = entry->missed_ns;
    if (gap.length_ns)
        process__add_gap(whole, &gap);
}

static void add_processes(struct history *history, const struct profile *from)
{
    for (guint i = 0; i < from->processes->len; i++) {
        const struct process *process = from->processes->pdata[i];

        if (process->pid)
            update_process(history, process, from);
        else
            add_folded(history, process, from);
    }
    for (guint i = 0; i < history->entries->len; i++) {
        struct entry *entry = history->entries->pdata[i];

        entry->spans[SPAN_WHOLE]->running &= entry->snapshot == history->snapshots;
        add_losses(history, entry);
    }
}

static void start_interval(struct entry *entry)
{
    replace(&entry->spans[SPAN_INTERVAL], effort__new(entry->spans[SPAN_WHOLE]));
    g_hash_table_remove_all(entry->open);
}

static int oldest_first(const void *left, const void *right)
{
    return ORDER((*(struct entry *const *)left)->snapshot,
                 (*(struct entry *const *)right)->snapshot);
}

/* Folds the oldest ended processes into their jobs, or the oldest of those into one entry. */
static void fold_oldest(struct history *history, bool jobs)
{
    g_autoptr(GHashTable) live_jobs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) ended = g_ptr_array_new();

    for (guint i = 0; jobs && i < history->entries->len; i++) {
        struct entry *entry = history->entries->pdata[i];

        if (entry->spans[SPAN_WHOLE]->pid)
            g_hash_table_add(live_jobs, entry->job_key);
    }
    for (guint i = 0; i < history->entries->len; i++) {
        struct entry *entry = history->entries->pdata[i];
        const struct process *process = entry->spans[SPAN_WHOLE];

        if (entry->snapshot < history->snapshots && !process->pid == jobs &&
            !g_hash_table_contains(live_jobs, entry->job_key) &&
            !g_str_equal(entry->key, EARLIER_JOBS))
            g_ptr_array_add(ended, entry);
    }
    g_ptr_array_sort(ended, oldest_first);
    for (guint i = 0; i + HISTORY_ENDED < ended->len; i++) {
        struct entry *entry = ended->pdata[i];
        const struct process *process = entry->spans[SPAN_WHOLE];
        struct entry *sum = folded_entry(history, jobs ? NULL : process);

        effort__add(sum->spans[SPAN_WHOLE], history->names, process, history->names);
        forget(history, entry);
    }
}

static void add_run(struct history *history, const struct run *run)
{
    struct run *own = history->names->runs->pdata[0];

    history->interval_ns = amount__less(run->wall_ns, own->wall_ns);
    history->loader_ns = amount__less(run->costs.loader_cpu_ns, own->costs.loader_cpu_ns);
    own->wall_ns = run->wall_ns;
    own->sample_ns = run->sample_ns;
    own->costs = run->costs;
    if (!own->subject) {
        own->subject = g_strdup(run->subject);
        own->host = g_strdup(run->host);
    }
}

void history__add(struct history *history, const struct snapshot *snapshot)
{
    const struct profile *profile = snapshot->profile;

    history->snapshots++;
    history->outside_ns = amount__less(snapshot->health.outside_ns, history->health.outside_ns);
    history->health = snapshot->health;
    if (profile->runs->len)
        add_run(history, profile->runs->pdata[0]);
    for (guint i = 0; i < history->entries->len; i++)
        start_interval(history->entries->pdata[i]);
    losses__add(history->losses, snapshot);
    add_processes(history, profile);
    fold_oldest(history, false);
    fold_oldest(history, true);
}
