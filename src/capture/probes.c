#include "capture/probes.h"

#include "base/clock.h"
#include "capture/footprint.h"
#include "capture/notes.h"
#include "capture/orphans.h"

/* After a kill -9 the kernel closes our links one by one, at up to 90 ms each. Past the first
 * number only a new file gets any, and past the second not even that. */
#define MAX_LINKS 72
#define LAST_LINK 100

/* Shedding replaces a whole bucket, so those of routines that are often hot are smaller. */
#define HOT_BUCKET_ROUTINES 96
#define COLD_BUCKET_ROUTINES 384
#define MAX_BUCKETS_OF_A_KIND 4

#define ORPHAN_WAIT_US 200
#define MAX_LANDINGS 4096

struct armed_file {
    struct file *file;
    GPtrArray *buckets;
    struct bucket *landings; /* among them, once there are any */
    bool with_returns;
};

struct probes {
    struct arming arming;
    struct catalog *catalog;
    struct run *run;
    locate_function *locate;
    void *context;
    GHashTable *files; /* struct file -> struct armed_file */
    GQueue queue;      /* struct bucket */
    unsigned buckets;
    bool paused;
};

#define FOR_EACH_FILE(probes, armed)                                                               \
    GHashTableIter files;                                                                          \
    g_hash_table_iter_init(&files, (probes)->files);                                               \
    for (struct armed_file * (armed); g_hash_table_iter_next(&files, NULL, (void **)&(armed));)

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

static void enqueue(struct probes *probes, struct bucket *bucket, bool urgent)
{
    if (urgent) {
        g_queue_remove(&probes->queue, bucket);
        g_queue_push_head(&probes->queue, bucket);
    } else if (!g_queue_find(&probes->queue, bucket)) {
        GList *after = probes->queue.tail;

        while (after && !bucket->hot && waits_for_cold(after->data))
            after = after->prev;
        g_queue_insert_after(&probes->queue, after, bucket);
    }
}

static void renew(struct probes *probes, struct bucket *bucket, bool urgent)
{
    bucket->version++;
    enqueue(probes, bucket, urgent);
}

static struct bucket *add_bucket(struct probes *probes, struct armed_file *armed)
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
        buckets[i] = add_bucket(probes, armed);
        buckets[i]->hot = hot;
        enqueue(probes, buckets[i], false);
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

static void deal_routines(struct probes *probes, struct armed_file *armed)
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

static void detach_file(struct probes *probes, struct armed_file *armed)
{
    for (unsigned i = armed->buckets->len; i-- > 0;)
        bucket__detach(armed->buckets->pdata[i], &probes->arming);
}

static gboolean retire_if_unused(void *key, void *value, void *context)
{
    struct probes *probes = context;
    struct armed_file *armed = value;
    struct file *file = key;

    if (file->users > 1)
        return FALSE;
    detach_file(probes, armed);
    for (unsigned i = 0; i < armed->buckets->len; i++)
        g_queue_remove(&probes->queue, armed->buckets->pdata[i]);
    for (unsigned i = 0; i < file->routines->len; i++)
        ((struct target_routine *)file->routines->pdata[i])->bucket = NULL;
    probes->buckets -= armed->buckets->len;
    catalog__close(probes->catalog, file);
    return TRUE;
}

/* Makes room, if need be, by giving up the files that no live process has used. */
static bool has_room_for(struct probes *probes, const struct file *file)
{
    if (g_hash_table_contains(probes->files, file))
        return true;
    if (probes->buckets > MAX_LINKS / 2)
        g_hash_table_foreach_remove(probes->files, retire_if_unused, probes);
    return MAX(probes->buckets, probes->arming.links) < LAST_LINK - 1;
}

static struct armed_file *armed_file(struct probes *probes, struct file *file)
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
    deal_routines(probes, armed);
    if (!armed->buckets->len)
        file->armed_ns = clock__now();
    return armed;
}

static void want_in_process(struct probes *probes, struct bucket *bucket, int pid)
{
    if (!bucket->file->traits.runtime || !pid || bucket__covers(bucket, pid) ||
        probes->arming.links + probes->queue.length >= MAX_LINKS)
        return;
    bucket__add_process(bucket, pid);
    enqueue(probes, bucket, false);
}

void probes__want(struct probes *probes, struct file *file, int pid)
{
    if (!file->lost_ns && !has_room_for(probes, file)) {
        file->lost_ns = 1;
        notes__add(probes->run, "%s could not be probed: too many files are in use at once.",
                   file->path);
    }

    struct armed_file *armed = file->lost_ns ? NULL : armed_file(probes, file);

    for (unsigned i = 0; armed && i < armed->buckets->len; i++)
        if (armed->buckets->pdata[i] != armed->landings)
            want_in_process(probes, armed->buckets->pdata[i], pid);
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
        renew(probes, bucket, false);
    }
}

/* Returns the bucket that has to be attached, if any. */
static struct bucket *add_landing(struct probes *probes, struct landing landing, int pid,
                                  uint64_t address)
{
    uint64_t offset;
    struct file *file = probes->locate(probes->context, pid, address, &offset);

    if (!file || !file->binary || file->lost_ns ||
        !plan__landing(file->binary, offset, &landing.site) || !has_room_for(probes, file))
        return NULL;

    struct armed_file *armed = armed_file(probes, file);
    if (!armed->landings)
        armed->landings = add_bucket(probes, armed);

    struct bucket *bucket = armed->landings;
    bool known = bucket->landings->len >= MAX_LANDINGS;
    for (unsigned i = 0; i < bucket->landings->len; i++) {
        const struct landing *other = &g_array_index(bucket->landings, struct landing, i);

        known |= other->site.offset == offset && other->routine == landing.routine &&
                 other->orphans_of == landing.orphans_of;
    }
    want_in_process(probes, bucket, pid);
    if (!known) {
        g_array_append_val(bucket->landings, landing);
        bucket->version++;
    }
    return bucket;
}

void probes__want_landing(struct probes *probes, struct target_routine *routine, int pid,
                          uint64_t address)
{
    struct bucket *bucket = add_landing(probes, (struct landing){.routine = routine}, pid, address);

    if (bucket)
        enqueue(probes, bucket, true);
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

static void renew_landings(struct probes *probes, const struct family *family)
{
    FOR_EACH_FILE (probes, armed)
        for (unsigned i = 0; armed->landings && i < armed->landings->landings->len; i++)
            if (g_array_index(armed->landings->landings, struct landing, i).routine->family ==
                family)
                renew(probes, armed->landings, true);
}

void probes__shed(struct probes *probes, struct family *family)
{
    probes__publish(probes, family);
    for (unsigned i = 0; i < family->routines->len; i++) {
        struct target_routine *routine = family->routines->pdata[i];

        if (routine->bucket)
            renew(probes, routine->bucket, true);
    }
    renew_landings(probes, family);
}

static bool holds_only(const struct bucket *bucket, const struct family *family)
{
    for (unsigned i = 0; i < bucket->routines->len; i++)
        if (((struct target_routine *)bucket->routines->pdata[i])->family != family)
            return false;
    return true;
}

/* A family that was hot once gets a link of its own, which the next shedding simply closes. */
static void isolate(struct probes *probes, struct bucket *shared, const struct family *family)
{
    struct bucket *own = add_bucket(probes, armed_file(probes, shared->file));

    for (unsigned i = 0; i < family->routines->len; i++) {
        struct target_routine *routine = family->routines->pdata[i];

        if (routine->bucket == shared)
            put_in_bucket(routine, own);
    }
}

void probes__rearm(struct probes *probes, struct family *family)
{
    for (unsigned i = 0; i < family->routines->len; i++) {
        struct target_routine *routine = family->routines->pdata[i];

        if (!routine->bucket)
            continue;
        if (!routine->file->traits.runtime && probes->buckets < MAX_LINKS &&
            !holds_only(routine->bucket, family))
            isolate(probes, routine->bucket, family);
        renew(probes, routine->bucket, false);
    }
    renew_landings(probes, family);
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
            enqueue(probes, armed->buckets->pdata[i], false);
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

    file->lost_ns = file->armed_ns ? clock__now() : 1;
    detach_file(probes, armed);
    if (file->routines->len)
        notes__add(probes->run, "%s %s probed: %s.", file->path,
                   file->armed_ns ? "was no longer" : "could not be", cause);
    if (file->leased)
        links__wait();
    file__lease(file, false);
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

static void attach(struct probes *probes, struct bucket *bucket);

static struct target_routine *still_probed(const struct probes *probes, const struct orphan *orphan)
{
    struct target_routine *routine = catalog__routine(probes->catalog, orphan->routine);

    return routine && !routine->family->shed ? routine : NULL;
}

/* New calls already go through the new link, so a short wait lets the short ones finish. */
static void adopt_orphans(struct probes *probes, uint32_t link)
{
    g_autoptr(GArray) orphans = orphans__find(probes->arming.kernel, link);
    bool any = false;

    for (unsigned i = 0; i < orphans->len; i++)
        any |= still_probed(probes, &g_array_index(orphans, struct orphan, i)) != NULL;
    if (!any)
        return;
    g_usleep(ORPHAN_WAIT_US);
    g_array_unref(orphans);
    orphans = orphans__find(probes->arming.kernel, link);

    g_autoptr(GPtrArray) buckets = g_ptr_array_new();
    for (unsigned i = 0; i < orphans->len; i++) {
        const struct orphan *orphan = &g_array_index(orphans, struct orphan, i);
        struct landing landing = {.routine = still_probed(probes, orphan), .orphans_of = link};
        struct bucket *bucket =
            landing.routine ? add_landing(probes, landing, orphan->pid, orphan->return_address)
                            : NULL;

        if (bucket && !g_ptr_array_find(buckets, bucket, NULL))
            g_ptr_array_add(buckets, bucket);
    }
    for (unsigned i = 0; i < buckets->len; i++)
        attach(probes, buckets->pdata[i]);
}

static bool is_queued(const struct probes *probes, const struct file *file)
{
    for (const GList *item = probes->queue.head; item; item = item->next)
        if (((struct bucket *)item->data)->file == file)
            return true;
    return false;
}

static void attach(struct probes *probes, struct bucket *bucket)
{
    struct file *file = bucket->file;
    g_autoptr(GPtrArray) old = g_ptr_array_new();
    int result = file->lost_ns ? 0 : bucket__attach(bucket, &probes->arming, old);

    for (unsigned i = 0; i < old->len; i++) {
        if (bucket->routines->len)
            adopt_orphans(probes, link__number(old->pdata[i]));
        link__detach(old->pdata[i]);
    }
    if (result)
        give_up(probes, armed_file(probes, file), link__explain(-result));
    else if (!file->armed_ns && !is_queued(probes, file))
        file->armed_ns = clock__now();
    probes->run->costs.probes = MAX(probes->run->costs.probes, probes->arming.probes);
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
    struct bucket *bucket = g_queue_pop_head(&probes->queue);
    bool first_time = !bucket->file->armed_ns;

    attach(probes, bucket);
    if (first_time)
        probes->run->costs.arm_ns += clock__now() - start;
}

static void drop_spent_landings(struct probes *probes, struct bucket *bucket)
{
    uint32_t link = 0;
    bool needed = true;

    for (unsigned i = bucket->landings->len; i-- > 0;) {
        uint32_t orphans_of = g_array_index(bucket->landings, struct landing, i).orphans_of;

        if (orphans_of && orphans_of != link) {
            g_autoptr(GArray) orphans = orphans__find(probes->arming.kernel, link = orphans_of);

            needed = orphans->len;
        }
        if (orphans_of && !needed) {
            g_array_remove_index(bucket->landings, i);
            renew(probes, bucket, false);
        }
    }
}

void probes__tidy(struct probes *probes)
{
    FOR_EACH_FILE (probes, armed)
        if (armed->landings)
            drop_spent_landings(probes, armed->landings);
}

void probes__add_fixed_costs(const struct probes *probes, struct fixed_costs *costs)
{
    FOR_EACH_FILE (probes, armed)
        if (!armed->file->lost_ns)
            footprint__add(armed->file, costs);
}
