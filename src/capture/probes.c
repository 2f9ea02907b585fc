#include "capture/probes_private.h"
#include "profile/amount.h"

#include "base/clock.h"
#include "capture/footprint.h"
#include "capture/notes.h"
#include "capture/policy.h"

/* A request to shed waits this long at most for work that can be interrupted. */
#define STEP_NS MILLISECOND

static void free_armed_file(void *pointer)
{
    struct armed_file *armed = pointer;

    g_ptr_array_unref(armed->buckets);
    file__release(armed->file);
    g_free(armed);
}

struct probes *probes__new(struct kernel *kernel, struct catalog *catalog, enum returns returns,
                           struct run *run, locate_function *locate, void *context)
{
    struct probes *probes = g_new(struct probes, 1);

    *probes = (struct probes){
        .arming = {kernel, returns, 0, 0},
        .catalog = catalog,
        .run = run,
        .locate = locate,
        .context = context,
        .files = g_hash_table_new_full(NULL, NULL, NULL, free_armed_file),
    };
    return probes;
}

void probes__free(struct probes *probes)
{
    if (!probes)
        return;
    probes__pause(probes, true);
    links__wait();
    g_queue_clear(&probes->queue);
    g_hash_table_unref(probes->files);
    g_free(probes);
}

/* Hot buckets are armed last, so that they do not spend the allowance before recording starts. */
static bool waits_for_cold(const struct bucket *bucket)
{
    return bucket->hot && !bucket->file->armed_ns;
}

void probes__enqueue(struct probes *probes, struct bucket *bucket, bool urgent)
{
    if (urgent) {
        bucket->urgent = true;
        g_queue_remove(&probes->queue, bucket);
        g_queue_push_head(&probes->queue, bucket);
    } else if (!g_queue_find(&probes->queue, bucket)) {
        GList *after = probes->queue.tail;

        while (after && !bucket->hot && waits_for_cold(after->data))
            after = after->prev;
        g_queue_insert_after(&probes->queue, after, bucket);
    }
}

void probes__renew(struct probes *probes, struct bucket *bucket, bool urgent)
{
    bucket->version++;
    probes__enqueue(probes, bucket, urgent);
}

static void detach_file(struct probes *probes, struct armed_file *armed)
{
    for (unsigned i = armed->buckets->len; i-- > 0;)
        bucket__detach(armed->buckets->pdata[i], &probes->arming);
}

static void retire(struct probes *probes, struct armed_file *armed)
{
    struct file *file = armed->file;

    landings__forget(probes, file);
    detach_file(probes, armed);
    for (unsigned i = 0; i < armed->buckets->len; i++)
        g_queue_remove(&probes->queue, armed->buckets->pdata[i]);
    for (unsigned i = 0; i < file->routines->len; i++)
        ((struct target_routine *)file->routines->pdata[i])->bucket = NULL;
    probes->buckets -= armed->buckets->len;
    catalog__close(probes->catalog, file);
    file->idle_ns = clock__now();
    g_hash_table_remove(probes->files, file);
}

/* Those that nothing but its probes has used since `since_ns`, or that cannot be used again. */
static void retire_unused(struct probes *probes, uint64_t since_ns)
{
    g_autoptr(GList) all = g_hash_table_get_values(probes->files);

    for (const GList *item = all; item; item = item->next) {
        struct armed_file *armed = item->data;
        const struct file *file = armed->file;

        armed->idle_ns = file->users > 1 ? 0 : armed->idle_ns ?: clock__now();
        if (armed->idle_ns &&
            (file->lost_ns ? !file->leased : armed->idle_ns <= since_ns || file__is_deleted(file)))
            retire(probes, armed);
    }
}

void probes__retire_idle(struct probes *probes, uint64_t idle_ns)
{
    unsigned buckets = probes->buckets;

    retire_unused(probes, amount__less(clock__now(), idle_ns));
    if (probes->buckets < buckets)
        catalog__give_second_chance(probes->catalog);
}

/* Makes room, if need be, by giving up the files that no live process has used. */
bool probes__has_room_for(struct probes *probes, const struct file *file)
{
    if (g_hash_table_contains(probes->files, file))
        return true;
    if (probes->buckets > MAX_LINKS / 2)
        retire_unused(probes, UINT64_MAX);

    unsigned used = MAX(probes->buckets, probes->arming.links), own = 0;
    FOR_EACH_FILE (probes, armed)
        own += armed->file->owner == file->owner ? armed->buckets->len : 0;
    return file->owner == ANY_OWNER ? used < LAST_LINK - 1
                                    : policy__is_fair(own, 1, used, LAST_LINK - 1);
}

struct armed_file *probes__armed_file(struct probes *probes, struct file *file)
{
    struct armed_file *armed = g_hash_table_lookup(probes->files, file);

    if (armed)
        return armed;
    armed = g_new0(struct armed_file, 1);
    armed->file = file;
    armed->buckets = g_ptr_array_new_with_free_func((GDestroyNotify)bucket__free);
    file->users++;
    g_hash_table_insert(probes->files, file, armed);

    file__lease(file, !probes->paused);
    dealing__deal_file(probes, armed);
    if (!armed->buckets->len)
        file->armed_ns = clock__now();
    return armed;
}

void probes__want_in_process(struct probes *probes, struct bucket *bucket, int pid)
{
    if (!bucket->file->traits.runtime || !pid || bucket__covers(bucket, pid) ||
        probes->arming.links + probes->queue.length >= MAX_LINKS)
        return;
    bucket__add_process(bucket, pid);
    probes__enqueue(probes, bucket, false);
}

void probes__want(struct probes *probes, struct file *file, int pid)
{
    if (!file->lost_ns && !probes__has_room_for(probes, file)) {
        file->lost_ns = LOST_FROM_START;
        file->crowded_out = true;
        probes->unprobed_files++;
        notes__add(probes->run, "%s could not be probed: too many files are in use at once.",
                   file->path);
    }

    struct armed_file *armed = file->lost_ns ? NULL : probes__armed_file(probes, file);

    if (armed)
        armed->idle_ns = 0;
    for (unsigned i = 0; armed && i < armed->buckets->len; i++)
        if (armed->buckets->pdata[i] != armed->landings)
            probes__want_in_process(probes, armed->buckets->pdata[i], pid);
}

void probes__want_returns(struct probes *probes, struct file *file)
{
    struct armed_file *armed = g_hash_table_lookup(probes->files, file);

    if (!armed || armed->with_returns)
        return;
    armed->with_returns = true;
    for (unsigned i = 0; i < armed->buckets->len; i++) {
        struct bucket *bucket = armed->buckets->pdata[i];

        bucket->with_returns = true;
        probes__renew(probes, bucket, false);

        /* These are small, and the first that a program will need. */
        if (bucket->hot && g_queue_remove(&probes->queue, bucket))
            g_queue_push_head(&probes->queue, bucket);
    }
}

void probes__forget_process(struct probes *probes, int pid)
{
    FOR_EACH_FILE (probes, armed)
        for (unsigned i = 0; armed->file->traits.runtime && i < armed->buckets->len; i++)
            bucket__remove_process(armed->buckets->pdata[i], &probes->arming, pid);
}

bool probes__cover(const struct probes *probes, const struct file *file, int pid)
{
    const struct armed_file *armed = g_hash_table_lookup(probes->files, file);

    for (unsigned i = 0; armed && i < armed->buckets->len; i++)
        if (armed->buckets->pdata[i] != armed->landings &&
            !bucket__covers(armed->buckets->pdata[i], pid))
            return false;
    return armed;
}

void probes__publish(struct probes *probes, const struct family *family)
{
    for (unsigned i = 0; i < family->routines->len; i++)
        routine__publish(family->routines->pdata[i], &probes->arming);
}

void probes__shed(struct probes *probes, struct family *family)
{
    probes__publish(probes, family);
    for (unsigned i = 0; i < family->routines->len; i++) {
        struct target_routine *routine = family->routines->pdata[i];

        if (routine->bucket)
            probes__renew(probes, routine->bucket, true);
    }
    landings__renew(probes, family);
}

void probes__rearm(struct probes *probes, struct family *family)
{
    for (unsigned i = 0; i < family->routines->len; i++) {
        struct target_routine *routine = family->routines->pdata[i];

        if (!routine->bucket)
            continue;
        dealing__isolate(probes, routine->bucket, family);
        probes__renew(probes, routine->bucket, false);
    }
    landings__renew(probes, family);
}

void probes__pause(struct probes *probes, bool paused)
{
    probes->paused = paused;
    FOR_EACH_FILE (probes, armed) {
        if (paused)
            detach_file(probes, armed);
        else if (!armed->file->lost_ns)
            file__lease(armed->file, true);
        for (unsigned i = 0; !paused && i < armed->buckets->len; i++)
            probes__enqueue(probes, armed->buckets->pdata[i], false);
    }
    if (!paused)
        probes__check_files(probes);
}

void probes__let_go(struct probes *probes)
{
    links__wait();
    FOR_EACH_FILE (probes, armed)
        file__lease(armed->file, false);
}

static void give_up(struct probes *probes, struct armed_file *armed, const char *cause)
{
    struct file *file = armed->file;

    file->lost_ns = file->armed_ns ? clock__now() : LOST_FROM_START;
    probes->unprobed_files++;
    detach_file(probes, armed);
    if (file->routines->len)
        notes__add(probes->run, "%s %s probed: %s.", file->path,
                   file->armed_ns ? "was no longer" : "could not be", cause);
}

void probes__check_files(struct probes *probes)
{
    FOR_EACH_FILE (probes, armed) {
        if (!armed->file->lost_ns && file__is_changing(armed->file)) {
            catalog__forget(probes->catalog, armed->file);
            give_up(probes, armed, "it was being overwritten");
        }
    }
}

void probes__release_writers(struct probes *probes)
{
    if (links__are_closing())
        return;
    FOR_EACH_FILE (probes, armed)
        if (armed->file->lost_ns)
            file__lease(armed->file, false);
}

static bool is_queued(const struct probes *probes, const struct file *file)
{
    for (const GList *item = probes->queue.head; item; item = item->next)
        if (((struct bucket *)item->data)->file == file)
            return true;
    return false;
}

void probes__attach(struct probes *probes, struct bucket *bucket)
{
    struct file *file = bucket->file;
    g_autoptr(GPtrArray) old = g_ptr_array_new();
    int result = file->lost_ns ? 0 : bucket__attach(bucket, &probes->arming, old);

    for (unsigned i = 0; i < old->len; i++) {
        if (bucket->routines->len)
            landings__adopt_orphans(probes, link__number(old->pdata[i]));
        link__detach(old->pdata[i]);
    }
    if (result)
        give_up(probes, probes__armed_file(probes, file), link__explain(-result));
    else if (!file->armed_ns && !is_queued(probes, file))
        file->armed_ns = clock__now();
    probes->run->costs.probes = MAX(probes->run->costs.probes, probes->arming.probes);
}

bool probes__are_idle(const struct probes *probes)
{
    return !g_hash_table_size(probes->files);
}

bool probes__pending(const struct probes *probes)
{
    return !probes->paused && probes->queue.length;
}

bool probes__entries_pending(const struct probes *probes)
{
    for (const GList *item = probes->queue.head; item; item = item->next) {
        const struct file *file = ((struct bucket *)item->data)->file;

        if (!file->armed_ns || file->traits.runtime)
            return !probes->paused;
    }
    return false;
}

void probes__step(struct probes *probes)
{
    uint64_t start = clock__now();
    struct bucket *bucket = g_queue_peek_head(&probes->queue);
    bool first_time = !bucket->file->armed_ns;
    bool prepared = bucket->file->lost_ns ||
                    bucket__prepare(bucket, &probes->arming, bucket->urgent ? 0 : start + STEP_NS);

    if (prepared || bucket->urgent) {
        g_queue_pop_head(&probes->queue);
        bucket->urgent = false;
        probes__attach(probes, bucket);
        if (!prepared)
            probes__enqueue(probes, bucket, false);
    }
    if (first_time)
        probes->run->costs.arm_ns += clock__now() - start;
}

void probes__add_fixed_costs(const struct probes *probes, struct fixed_costs *costs)
{
    FOR_EACH_FILE (probes, armed)
        if (!armed->file->lost_ns)
            footprint__add(armed->file, costs);
}

void probes__add_health(const struct probes *probes, struct health *health)
{
    health->probes = probes->arming.probes;
    health->links = probes->arming.links;
    health->unprobed_files += probes->unprobed_files;
    FOR_EACH_FILE (probes, armed)
        health->files += !armed->file->lost_ns && armed->file->routines->len;
}
