/* A process with its threads and gaps, and folding. */
#include "profile/process.h"

#include "profile/amount.h"
#include "profile/buckets.h"
#include "profile/trace.h"

#include <limits.h>

/* Up to here a scan is as quick as a table, and thousands of small processes need none. */
#define SCANNED_THREADS 16

/* Both folded entries have tid 0, so the workers' one goes by this key. */
#define FOLDED_WORKERS INT_MIN

/* A folded entry with this many shapes puts its minor ones into buckets. */
#define FOLDED_SHAPES 1024

struct thread_index {
    GHashTable *places; /* key -> place in process.threads */
    guint length;       /* how many of the threads it covers */
};

static void free_thread(gpointer data)
{
    struct thread *thread = data;

    g_clear_pointer(&thread->tallies, g_array_unref);
    g_free(thread->packed);
    g_array_unref(thread->untied);
    g_free(thread);
}

static void drop_index(struct process *process)
{
    if (process->index)
        g_hash_table_unref(process->index->places);
    g_free(process->index);
    process->index = NULL;
}

struct process *process__new(int pid)
{
    struct process *process = g_new0(struct process, 1);

    process->pid = pid;
    process->count = 1;
    process->rank = -1;
    process->uid = -1;
    process->threads = g_ptr_array_new_with_free_func(free_thread);
    process->gaps = g_array_new(FALSE, TRUE, sizeof(struct gap));
    return process;
}

void process__free(struct process *process)
{
    if (!process)
        return;
    drop_index(process);
    g_free(process->comm);
    g_free(process->host);
    g_free(process->job);
    g_free(process->user);
    g_free(process->executable);
    g_free(process->processors);
    g_free(process->mpi.library);
    g_free(process->mpi.world);
    g_free(process->mpi.command);
    trace__free(process->trace);
    process__clear_details(process);
    g_ptr_array_unref(process->threads);
    g_array_unref(process->gaps);
    g_free(process);
}

static int key_of(const struct thread *thread)
{
    return thread->tid == 0 && thread->worker ? FOLDED_WORKERS : thread->tid;
}

static void index_place(struct process *process, guint place)
{
    g_hash_table_insert(process->index->places,
                        GINT_TO_POINTER(key_of(process->threads->pdata[place])),
                        GUINT_TO_POINTER(place));
}

static void update_index(struct process *process)
{
    if (process->index && process->index->length > process->threads->len)
        drop_index(process);
    if (!process->index) {
        process->index = g_new0(struct thread_index, 1);
        process->index->places = g_hash_table_new(NULL, NULL);
    }
    while (process->index->length < process->threads->len)
        index_place(process, process->index->length++);
}

static bool find_place(struct process *process, int key, guint *place)
{
    const GPtrArray *threads = process->threads;
    gpointer found;

    if (process->index || threads->len > SCANNED_THREADS) {
        update_index(process);
        if (!g_hash_table_lookup_extended(process->index->places, GINT_TO_POINTER(key), NULL,
                                          &found))
            return false;
        *place = GPOINTER_TO_UINT(found);
        if (*place < threads->len && key_of(threads->pdata[*place]) == key)
            return true;
        drop_index(process); /* the array is public, and its owner has reordered it */
    }
    for (*place = 0; *place < threads->len; ++*place) {
        if (key_of(threads->pdata[*place]) == key)
            return true;
    }
    return false;
}

struct thread *process__add_thread(struct process *process, int tid)
{
    struct thread *thread = g_new0(struct thread, 1);

    thread->tid = tid;
    thread->count = 1;
    thread->tallies = g_array_new(FALSE, TRUE, sizeof(struct tally));
    thread->untied = g_array_new(FALSE, TRUE, sizeof(struct library_time));
    g_ptr_array_add(process->threads, thread);
    return thread;
}

struct thread *process__thread(struct process *process, int tid)
{
    guint place;

    if (find_place(process, tid, &place))
        return process->threads->pdata[place];
    return process__add_thread(process, tid);
}

static void remove_thread(struct process *process, struct thread *thread)
{
    guint place;

    if (!find_place(process, key_of(thread), &place) || process->threads->pdata[place] != thread) {
        drop_index(process);
        g_ptr_array_remove_fast(process->threads, thread);
        return;
    }
    if (process->index)
        g_hash_table_remove(process->index->places, GINT_TO_POINTER(key_of(thread)));
    g_ptr_array_remove_index_fast(process->threads, place);
    if (process->index && place < --process->index->length)
        index_place(process, place);
}

bool process__is_worker(const struct process *process, const struct thread *thread)
{
    if (!thread->worker || thread->tid != process->pid || thread->tid == 0)
        return thread->worker;
    /* A first thread that was in one long call all along made no call that we saw. Where no other
     * thread stands for the run, it does. */
    for (guint i = 0; i < process->threads->len; i++) {
        const struct thread *other = process->threads->pdata[i];

        if (other != thread && (other->worker ? other->tid == thread->tid : thread__is_used(other)))
            return true;
    }
    return false;
}

static uint32_t sum_counts(uint32_t left, uint32_t right)
{
    return MIN((uint64_t)left + right, UINT32_MAX);
}

static struct thread *folded_thread(struct process *process, bool worker)
{
    guint place;

    if (find_place(process, worker ? FOLDED_WORKERS : 0, &place))
        return process->threads->pdata[place];

    struct thread *folded = process__add_thread(process, 0);
    folded->count = 0;
    folded->worker = worker;
    return folded;
}

static void absorb_thread(struct thread *folded, const struct thread *part)
{
    folded->count = sum_counts(folded->count, part->count);
    /* A thread that never entered a library is no part of the run, and would dilute the shares. */
    if (thread__is_used(part))
        amount__add(&folded->run_ns, part->run_ns);
    thread__add_times(folded, part);
}

void process__fold_thread(struct process *process, struct thread *thread)
{
    if (thread->tid == 0)
        return;
    absorb_thread(folded_thread(process, process__is_worker(process, thread)), thread);
    remove_thread(process, thread);
}

/* The process's gap of that kind, which now starts no later and is no better sampled. */
static struct gap *join_gap(struct process *process, const struct gap *gap)
{
    for (guint i = 0; i < process->gaps->len; i++) {
        struct gap *known = &g_array_index(process->gaps, struct gap, i);

        if (known->library == gap->library && known->routine == gap->routine &&
            known->reason == gap->reason) {
            known->sampled = known->sampled && gap->sampled;
            known->from_ns = MIN(known->from_ns, gap->from_ns);
            return known;
        }
    }
    g_array_append_vals(process->gaps, gap, 1);
    return NULL;
}

void process__add_gap(struct process *process, const struct gap *gap)
{
    struct gap *known = join_gap(process, gap);

    if (known)
        amount__add(&known->length_ns, gap->length_ns);
}

static void keep_if_shared(char **text, const char *other, bool first)
{
    if (g_strcmp0(*text, other) != 0) {
        g_free(*text);
        *text = first ? g_strdup(other) : NULL;
    }
}

static void absorb_identity(struct process *folded, const struct process *part)
{
    bool first = folded->count == 0;

    keep_if_shared(&folded->comm, part->comm, first);
    keep_if_shared(&folded->host, part->host, first);
    keep_if_shared(&folded->job, part->job, first);
    keep_if_shared(&folded->user, part->user, first);
    keep_if_shared(&folded->executable, part->executable, first);
    keep_if_shared(&folded->processors, part->processors, first);
    keep_if_shared(&folded->mpi.library, part->mpi.library, first);
    keep_if_shared(&folded->mpi.world, part->mpi.world, first);
    keep_if_shared(&folded->mpi.command, part->mpi.command, first);
    folded->mpi.size = first || folded->mpi.size == part->mpi.size ? part->mpi.size : 0;
    folded->uid = first || folded->uid == part->uid ? part->uid : -1;
    folded->from_ns = first ? part->from_ns : MIN(folded->from_ns, part->from_ns);
}

/* Bucketing at each doubling keeps its cost in proportion to what is added. */
static void absorb_details(struct process *folded, const struct process *part)
{
    unsigned before, after;

    process__details(folded, DETAIL_SHAPE, &before);
    process__add_details(folded, part);
    process__details(folded, DETAIL_SHAPE, &after);
    if (after >= FOLDED_SHAPES && g_bit_storage(after) > g_bit_storage(before))
        process__bucket_shapes(folded);
}

void process__absorb(struct process *folded, const struct process *part)
{
    absorb_identity(folded, part);
    folded->count = sum_counts(folded->count, part->count);
    amount__add(&folded->wall_ns, part->wall_ns);
    amount__add(&folded->usage.user_ns, part->usage.user_ns);
    amount__add(&folded->usage.system_ns, part->usage.system_ns);
    amount__add(&folded->usage.peak_bytes, part->usage.peak_bytes);
    amount__add(&folded->usage.life_ns, part->usage.life_ns);
    amount__add(&folded->usage.queued_ns, part->usage.queued_ns);
    amount__add(&folded->mpi.wall_ns, part->mpi.wall_ns);
    absorb_details(folded, part);
    amount__add(&folded->overhead_ns, part->overhead_ns);
    amount__add(&folded->lost_calls, part->lost_calls);
    amount__add(&folded->lost_threads, part->lost_threads);
    for (guint i = 0; i < part->threads->len; i++) {
        const struct thread *thread = part->threads->pdata[i];

        absorb_thread(folded_thread(folded, process__is_worker(part, thread)), thread);
    }
    for (guint i = 0; i < part->gaps->len; i++) {
        const struct gap *gap = &g_array_index(part->gaps, struct gap, i);
        struct gap *known = join_gap(folded, gap);

        /* Processes run side by side, so a sum could outlast the run. */
        if (known)
            known->length_ns = MAX(known->length_ns, gap->length_ns);
    }
}
