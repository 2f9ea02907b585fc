#include "monitor/archive.h"

#include "base/plural.h"
#include "monitor/allowance.h"
#include "monitor/folder.h"
#include "monitor/job.h"
#include "monitor/job_file.h"
#include "monitor/worker.h"

#include <string.h>
#include <sys/stat.h>

/* A user gets at most half of the jobs that the others leave. */
#define MAX_JOBS 2048
/* For all the saved profiles that one user's jobs go on from. */
#define MAX_USER_WEIGHT ((size_t)64 << 20)

struct record {
    char *id, *host;
    uid_t uid;
    struct job *job;
    size_t weight;
    bool resumed;            /* what its file held has been taken in */
    uint64_t version, saved; /* the second catches up with the first */
    bool overdue;            /* it had ended in the snapshot before the last, too */
};

/* A job that goes on, has no record yet, and has had processes dropped. */
struct refusal {
    struct loss loss;
    uid_t uid;
    char id[];
};

struct archive {
    char *directory;
    struct worker *saver; /* it alone removes records */
    GMutex lock;          /* for what follows; never held while a file is used */
    GHashTable *records;  /* the set of struct record */
    struct losses *losses;
    struct allowance *allowance;
    GHashTable *refused; /* snapshot__job_key -> struct refusal */
    uint64_t epoch_ns, dropped_processes;
};

static guint hash_record(gconstpointer record)
{
    return g_str_hash(((const struct record *)record)->id);
}

static gboolean same_record(gconstpointer left, gconstpointer right)
{
    const struct record *one = left, *other = right;

    return one->uid == other->uid && g_str_equal(one->id, other->id);
}

static void free_record(gpointer data)
{
    struct record *record = data;

    job__free(record->job);
    g_free(record->id);
    g_free(record->host);
    g_free(record);
}

struct holdings {
    unsigned jobs;
    size_t weight;
};

static struct holdings holdings_of(const struct archive *archive, uid_t uid)
{
    struct holdings holdings = {0};
    GHashTableIter records;

    g_hash_table_iter_init(&records, archive->records);
    for (struct record *record; g_hash_table_iter_next(&records, (void **)&record, NULL);) {
        holdings.jobs += record->uid == uid;
        holdings.weight += record->uid == uid ? record->weight : 0;
    }
    return holdings;
}

/* These two are called with the lock held, and let go of it meanwhile. */

static bool resume(struct archive *archive, struct record *record, const struct job_file *file,
                   GError **error)
{
    size_t room = MAX_USER_WEIGHT - holdings_of(archive, record->uid).weight;
    struct saved_job saved;

    g_mutex_unlock(&archive->lock);
    record->resumed = job_file__load(file, room, &saved, error);
    g_mutex_lock(&archive->lock);
    if (saved.profile) {
        struct loss loss = losses__latest(archive->losses);

        job__resume(record->job, saved.profile, saved.until_ns);
        if (saved.until_ns < archive->epoch_ns + loss.from_ns + loss.length_ns)
            job__miss(record->job, loss);
        record->weight = saved.weight;
        profile__free(saved.profile);
    }
    return record->resumed;
}

static bool save(struct archive *archive, struct record *record, GError **error)
{
    struct job_file file = {archive->directory, record->id, record->host, record->uid};

    if (!record->resumed && !resume(archive, record, &file, error))
        return false;

    uint64_t version = record->version, until_ns;
    struct profile *profile = job__profile(record->job, &until_ns);

    g_mutex_unlock(&archive->lock);
    bool saved = job_file__save(&file, profile, until_ns, error);
    profile__free(profile);
    g_mutex_lock(&archive->lock);
    if (saved)
        record->saved = version;
    return saved;
}

static void save_all(void *context)
{
    struct archive *archive = context;

    g_mutex_lock(&archive->lock);

    g_autoptr(GList) records = g_hash_table_get_keys(archive->records);
    for (const GList *link = records; link; link = link->next) {
        struct record *record = link->data;
        GError *error = NULL;

        if (record->saved == record->version)
            continue;
        if (!save(archive, record, &error)) {
            g_mutex_unlock(&archive->lock);
            worker__fail(archive->saver, error);
            g_mutex_lock(&archive->lock);
            continue;
        }
        worker__succeed(archive->saver);
        if (record->saved == record->version && job__has_ended(record->job))
            g_hash_table_remove(archive->records, record);
    }
    g_mutex_unlock(&archive->lock);
}

static void warn_if_unsticky(const char *directory)
{
    struct stat status;

    if (!stat(directory, &status) && status.st_mode & S_IWOTH && !(status.st_mode & S_ISVTX))
        error__print("warning: any user can delete the profiles in '%s'; run chmod +t on it",
                     directory);
}

struct archive *archive__open(const char *directory, GError **error)
{
    /* Users must get at their files, whatever our umask. */
    mode_t mask = umask(022);
    g_mkdir_with_parents(directory, 0755);
    umask(mask);

    struct archive *archive = g_new0(struct archive, 1);
    if (!(archive->directory = folder__check(directory, "--job-dir", error)) ||
        !(archive->saver = worker__start("jobs", save_all, archive, error))) {
        g_free(archive->directory);
        g_free(archive);
        return NULL;
    }
    archive->records = g_hash_table_new_full(hash_record, same_record, free_record, NULL);
    archive->losses = losses__new();
    archive->allowance = allowance__new();
    archive->refused = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    warn_if_unsticky(directory);
    return archive;
}

static bool admit(struct archive *archive, const struct record *key,
                  const struct snapshot *snapshot)
{
    const struct run *run = snapshot->profile->runs->pdata[0];

    return g_hash_table_size(archive->records) + holdings_of(archive, key->uid).jobs < MAX_JOBS &&
           (g_hash_table_contains(snapshot->scheduled, key->id) ||
            allowance__take(archive->allowance, key->uid, run->wall_ns));
}

/* NULL if there is no room. A process whose user is not known counts as root's. */
static struct record *record_of(struct archive *archive, const struct process *process,
                                const struct snapshot *snapshot)
{
    const struct run *run = snapshot->profile->runs->pdata[0];
    struct record key = {.id = process->job, .uid = MAX(process->uid, 0)};
    struct record *record = g_hash_table_lookup(archive->records, &key);

    if (record || !admit(archive, &key, snapshot))
        return record;
    record = g_memdup2(&key, sizeof(key));
    record->id = g_strdup(key.id);
    record->host = g_strdup(run->host);
    record->job = job__new(key.id, archive->epoch_ns);
    job__begin(record->job);
    g_hash_table_add(archive->records, record);
    return record;
}

static void drop(struct archive *archive, const struct process *process)
{
    size_t size = strlen(process->job) + 1;
    struct refusal *refusal = g_malloc(sizeof(*refusal) + size);

    refusal->loss = (struct loss){process->from_ns, MAX(process->wall_ns, 1), 0};
    refusal->uid = MAX(process->uid, 0);
    memcpy(refusal->id, process->job, size);
    g_hash_table_insert(archive->refused, snapshot__job_key(refusal->id, refusal->uid), refusal);
    archive->dropped_processes += process->count;
}

/* A job that gets its record late must not look complete. */
static void pass_on_refusals(struct archive *archive, const struct snapshot *snapshot)
{
    GHashTableIter refused;

    g_hash_table_iter_init(&refused, archive->refused);
    for (struct refusal *refusal; g_hash_table_iter_next(&refused, NULL, (void **)&refusal);) {
        const struct record *record = g_hash_table_lookup(
            archive->records, &(struct record){.id = refusal->id, .uid = refusal->uid});

        if (record)
            job__miss(record->job, refusal->loss);
        if (record || !snapshot__job_goes_on(snapshot, refusal->id, refusal->uid))
            g_hash_table_iter_remove(&refused);
    }
}

void archive__add(struct archive *archive, const struct snapshot *snapshot, uint64_t epoch_ns)
{
    const struct profile *profile = snapshot->profile;
    GHashTableIter records;
    struct record *record;

    g_mutex_lock(&archive->lock);
    archive->epoch_ns = epoch_ns;
    losses__add(archive->losses, snapshot);
    g_hash_table_iter_init(&records, archive->records);
    while (g_hash_table_iter_next(&records, (void **)&record, NULL)) {
        record->overdue = job__has_ended(record->job);
        job__begin(record->job);
    }
    for (guint i = 0; i < profile->processes->len; i++) {
        const struct process *process = profile->processes->pdata[i];

        if (!process->job)
            continue;
        record = record_of(archive, process, snapshot);
        if (record)
            job__add(record->job, process, profile);
        else if (!process->running)
            drop(archive, process);
    }
    pass_on_refusals(archive, snapshot);
    g_hash_table_iter_init(&records, archive->records);
    while (g_hash_table_iter_next(&records, (void **)&record, NULL)) {
        job__miss(record->job, losses__of(archive->losses, record->id, record->uid));
        record->version +=
            job__end(record->job, snapshot__job_goes_on(snapshot, record->id, record->uid));
    }
    g_mutex_unlock(&archive->lock);
    worker__wake(archive->saver);
}

void archive__add_vitals(struct archive *archive, struct vitals *vitals)
{
    GHashTableIter records;

    g_mutex_lock(&archive->lock);
    g_hash_table_iter_init(&records, archive->records);
    for (struct record *record; g_hash_table_iter_next(&records, (void **)&record, NULL);)
        vitals->unsaved_jobs += record->overdue && job__has_ended(record->job);
    vitals->dropped_processes = archive->dropped_processes;
    g_mutex_unlock(&archive->lock);
    vitals->write_errors += worker__failures(archive->saver);
}

static gboolean is_saved(gpointer key, gpointer value, gpointer context)
{
    const struct record *record = key;

    (void)value;
    (void)context;
    return record->saved == record->version;
}

bool archive__close(struct archive *archive, uint64_t patience_ns, GError **error)
{
    if (!worker__stop(archive->saver, patience_ns))
        return error__fail(error,
                           "'%s' does not answer, so jobs' latest work is not saved; check its "
                           "file system",
                           archive->directory);
    g_hash_table_foreach_remove(archive->records, is_saved, NULL);

    unsigned lost = g_hash_table_size(archive->records);
    if (lost)
        error__fail(error, "the latest work of %u job%s is not saved in '%s', for the reason above",
                    lost, plural(lost, "s"), archive->directory);
    g_hash_table_unref(archive->records);
    g_hash_table_unref(archive->refused);
    allowance__free(archive->allowance);
    losses__free(archive->losses);
    g_free(archive->directory);
    g_free(archive);
    return !lost;
}
