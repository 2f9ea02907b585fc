#include "profile/losses.h"

#include "profile/amount.h"

struct life {
    struct loss loss;
    uint64_t last_snapshot; /* the last whose interval it may have been alive in */
};

struct losses {
    GHashTable *lives; /* snapshot__job_key -> struct life */
    struct loss latest;
    uint64_t snapshots, count;
    uint64_t from_ns, until_ns; /* the last interval */
};

struct losses *losses__new(void)
{
    struct losses *losses = g_new0(struct losses, 1);

    losses->lives = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return losses;
}

void losses__free(struct losses *losses)
{
    g_hash_table_unref(losses->lives);
    g_free(losses);
}

static struct loss of_newcomer(const struct losses *losses)
{
    struct loss latest = losses->latest;

    return losses->from_ns <= latest.from_ns + latest.length_ns + LOSSES_DOUBT_NS
               ? latest
               : (struct loss){0};
}

static void see(struct losses *losses, const char *key, bool goes_on)
{
    struct life *life = g_hash_table_lookup(losses->lives, key);

    if (!life) {
        life = g_memdup2(&(struct life){of_newcomer(losses), 0}, sizeof(*life));
        g_hash_table_insert(losses->lives, g_strdup(key), life);
    }
    life->last_snapshot = MAX(life->last_snapshot, losses->snapshots + goes_on);
}

static void add_loss(struct losses *losses)
{
    struct loss *latest = &losses->latest;
    GHashTableIter lives;

    *latest = (struct loss){losses->from_ns, MAX(losses->until_ns - losses->from_ns, 1),
                            latest->before_ns + latest->length_ns};
    g_hash_table_iter_init(&lives, losses->lives);
    for (struct life *life; g_hash_table_iter_next(&lives, NULL, (void **)&life);) {
        if (life->loss.length_ns)
            life->loss.length_ns += latest->length_ns;
        else
            life->loss = *latest;
    }
}

static gboolean is_over(gpointer key, gpointer life, gpointer losses)
{
    (void)key;
    return ((struct life *)life)->last_snapshot < ((struct losses *)losses)->snapshots;
}

void losses__add(struct losses *losses, const struct snapshot *snapshot)
{
    const struct profile *profile = snapshot->profile;
    const struct run *run = profile->runs->len ? profile->runs->pdata[0] : NULL;
    uint64_t count = snapshot->health.lost_events + snapshot->health.lost_processes;
    GHashTableIter jobs;

    losses->snapshots++;
    losses->from_ns = losses->until_ns;
    losses->until_ns = MAX(losses->until_ns, run ? run->wall_ns : 0);
    g_hash_table_foreach_remove(losses->lives, is_over, losses);
    if (count > losses->count)
        add_loss(losses);
    losses->count = count;

    g_hash_table_iter_init(&jobs, snapshot->jobs);
    for (void *key; g_hash_table_iter_next(&jobs, &key, NULL);)
        see(losses, key, true);
    for (guint i = 0; i < profile->processes->len; i++) {
        const struct process *process = profile->processes->pdata[i];
        g_autofree char *key = process->job ? snapshot__job_key(process->job, process->uid) : NULL;

        if (key)
            see(losses, key, process->running);
    }
}

static struct loss of_key(const struct losses *losses, const char *job, int64_t uid)
{
    g_autofree char *key = snapshot__job_key(job, uid);
    const struct life *life = g_hash_table_lookup(losses->lives, key);

    return life ? life->loss : (struct loss){0};
}

struct loss losses__of(const struct losses *losses, const char *job, int64_t uid)
{
    if (!job || !losses->latest.length_ns)
        return of_newcomer(losses);

    struct loss own = of_key(losses, job, uid), shared = of_key(losses, job, EVERY_USER);
    return own.length_ns > shared.length_ns ? own : shared;
}

struct loss losses__latest(const struct losses *losses)
{
    return losses->latest;
}

uint64_t loss__take(struct loss loss, uint64_t *taken_ns)
{
    uint64_t end_ns = loss.before_ns + loss.length_ns;
    uint64_t new_ns = amount__less(end_ns, MAX(*taken_ns, loss.before_ns));

    *taken_ns = MAX(*taken_ns, end_ns);
    return new_ns;
}

struct gap loss__gap(struct loss loss)
{
    return (struct gap){.library = PROFILE_NONE,
                        .routine = PROFILE_NONE,
                        .reason = GAP_TABLE_FULL,
                        .from_ns = loss.from_ns,
                        .length_ns = loss.length_ns};
}
