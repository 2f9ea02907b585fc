/* Which routines share a bucket. */
#include "capture/notes.h"
#include "capture/probes_private.h"

/* Shedding replaces a whole bucket, so those of routines that are often hot are smaller. */
#define HOT_BUCKET_ROUTINES 96
#define COLD_BUCKET_ROUTINES 384
#define MAX_BUCKETS_OF_A_KIND 4

struct bucket *probes__add_bucket(struct probes *probes, struct armed_file *armed)
{
    struct bucket *bucket = bucket__new(armed->file);

    bucket->with_returns = armed->with_returns;
    g_ptr_array_add(armed->buckets, bucket);
    probes->buckets++;
    return bucket;
}

static void put_in_bucket(struct target_routine *routine, struct bucket *bucket)
{
    if (routine->bucket)
        g_ptr_array_remove(routine->bucket->routines, routine);
    routine->bucket = bucket;
    g_ptr_array_add(bucket->routines, routine);
}

/* Closing a tracefs event holds a lock of the whole kernel, so those cannot close side by side. */
static bool links_are_scarce(const struct probes *probes)
{
    return probes->arming.kernel->backend == BACKEND_TRACEFS || probes->buckets > MAX_LINKS / 2;
}

static void deal(struct probes *probes, struct armed_file *armed, const GPtrArray *routines,
                 unsigned per_bucket, bool hot)
{
    unsigned count = MIN((routines->len + per_bucket - 1) / per_bucket,
                         links_are_scarce(probes) ? 1 : MAX_BUCKETS_OF_A_KIND);
    struct bucket *buckets[MAX_BUCKETS_OF_A_KIND];

    for (unsigned i = 0; i < count; i++) {
        buckets[i] = probes__add_bucket(probes, armed);
        buckets[i]->hot = hot;
        probes__enqueue(probes, buckets[i], false);
    }
    for (unsigned i = 0; count && i < routines->len; i++) {
        struct target_routine *routine = routines->pdata[i];

        put_in_bucket(routine, buckets[routine->family->number % count]);
    }
}

static bool counts_loop_turns(const struct probes *probes, const struct target_routine *routine)
{
    const GArray *bodies = routine->plan->bodies;

    for (unsigned i = 0; probes->arming.returns == RETURNS_NONE && i < bodies->len; i++)
        if (g_array_index(bodies, struct body, i).loops_to_entry)
            return true;
    return false;
}

void dealing__deal_file(struct probes *probes, struct armed_file *armed)
{
    const struct file *file = armed->file;
    g_autoptr(GPtrArray) hot = g_ptr_array_new();
    g_autoptr(GPtrArray) cold = g_ptr_array_new();
    bool single = file->traits.runtime || file->routines->len <= HOT_BUCKET_ROUTINES;

    for (unsigned i = 0; i < file->routines->len; i++) {
        struct target_routine *routine = file->routines->pdata[i];

        if (counts_loop_turns(probes, routine))
            notes__add(probes->run,
                       "%s in %s was not probed: it starts with a loop, and --returns none cannot "
                       "tell its turns from calls.",
                       routine->plan->name, file->path);
        else
            g_ptr_array_add(single || routine->plan->likely_hot ? hot : cold, routine);
    }
    deal(probes, armed, cold, COLD_BUCKET_ROUTINES, false);
    deal(probes, armed, hot, single ? G_MAXINT : HOT_BUCKET_ROUTINES, true);
}

static bool holds_only(const struct bucket *bucket, const struct family *family)
{
    for (unsigned i = 0; i < bucket->routines->len; i++)
        if (((struct target_routine *)bucket->routines->pdata[i])->family != family)
            return false;
    return true;
}

void dealing__isolate(struct probes *probes, struct bucket *shared, const struct family *family)
{
    if (shared->file->traits.runtime || probes->buckets >= MAX_LINKS || holds_only(shared, family))
        return;

    struct bucket *own = probes__add_bucket(probes, probes__armed_file(probes, shared->file));
    for (unsigned i = 0; i < family->routines->len; i++) {
        struct target_routine *routine = family->routines->pdata[i];

        if (routine->bucket == shared)
            put_in_bucket(routine, own);
    }
}
