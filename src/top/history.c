#include "top/history.h"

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
    return history;
}

void history__free(struct history *history)
{
    g_hash_table_unref(history->keys);
    g_ptr_array_unref(history->entries);
    profile__free(history->names);
    g_free(history);
}

/* Outside the scheduler, each user's processes stand for a job. The caller owns the result. */
static char *job_key_of(const struct process *process)
{
    return process->job ? g_strconcat("job ", process->job, NULL)
                        : g_strconcat("user ", process->user, NULL);
}

static struct entry *entry_for(struct history *history, const char *key,
                               const struct process *labels)
{
    struct entry *entry = g_hash_table_lookup(history->keys, key);

    if (!entry) {
        entry = g_new(struct entry, 1);
        *entry = (struct entry){g_strdup(key),
                                job_key_of(labels),
                                {effort__new(labels), effort__new(labels)},
                                g_hash_table_new(NULL, NULL),
                                0};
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

/* A process that was running and is now not told of has been folded, with all that it had done. */
static void add_folded(struct history *history, struct entry *sum, struct process *now)
{
    struct process *before = effort__new(now);

    for (guint i = history->entries->len; i-- > 0;) {
        struct entry *entry = history->entries->pdata[i];
        const struct process *process = entry->spans[SPAN_WHOLE];

        if (process->running && entry->snapshot < history->snapshots &&
            g_str_equal(entry->job_key, sum->job_key)) {
            effort__add(before, history->names, process, history->names);
            forget(history, entry);
        }
    }
    replace(&sum->spans[SPAN_INTERVAL], effort__between(before, now));
    effort__add(sum->spans[SPAN_WHOLE], history->names, now, history->names);
    process__free(before);
}

static void add_processes(struct history *history, const struct profile *from)
{
    g_autoptr(GHashTable) folded =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)process__free);
    GHashTableIter iterator;

    for (guint i = 0; i < from->processes->len; i++) {
        const struct process *process = from->processes->pdata[i];

        if (process->pid) {
            update_process(history, process, from);
            continue;
        }

        struct entry *sum = folded_entry(history, process);
        if (!g_hash_table_contains(folded, sum))
            g_hash_table_insert(folded, sum, effort__new(process));
        effort__add(g_hash_table_lookup(folded, sum), history->names, process, from);
    }
    g_hash_table_iter_init(&iterator, folded);
    for (void *sum, *now; g_hash_table_iter_next(&iterator, &sum, &now);)
        add_folded(history, sum, now);
    for (guint i = 0; i < history->entries->len; i++) {
        struct entry *entry = history->entries->pdata[i];

        entry->spans[SPAN_WHOLE]->running &= entry->snapshot == history->snapshots;
    }
}

static void start_interval(struct entry *entry)
{
    replace(&entry->spans[SPAN_INTERVAL], effort__new(entry->spans[SPAN_WHOLE]));
    g_hash_table_remove_all(entry->open);
}

static int oldest_first(const void *left, const void *right)
{
    uint64_t a = (*(struct entry *const *)left)->snapshot;
    uint64_t b = (*(struct entry *const *)right)->snapshot;

    return (a > b) - (a < b);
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
    add_processes(history, profile);
    fold_oldest(history, false);
    fold_oldest(history, true);
}
