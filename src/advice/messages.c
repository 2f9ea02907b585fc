/* Ties receives to sends. Messages between two ranks of a communicator do not overtake each other,
 * and neither do receives: so each receive, in the order of posting, gets the earliest send of its
 * source that fits and is still free. */
#include "advice/clocks.h"

#include <string.h>

/* The sends to one rank of a communicator: from one source with one tag, or with any tag. With
 * PARTNER_ANY as the source it lists those sources instead. */
struct queue {
    uint32_t comm;
    int32_t to, from, tag;

    uint32_t head, tail;
    struct queue *next_source;
    bool is_closed; /* a receive took one of its sends, and which is not known */
    bool has_closed_tag;
};

struct link {
    uint32_t with_tag, with_any;
    bool is_taken;
};

struct post {
    struct world *world;
    GHashTable *queues;
    struct link *links; /* by operation */
    int64_t *known_ns;  /* by communicator: NEVER if all its sends are known */
    bool wants_clocks;
};

static guint hash_queue(gconstpointer key)
{
    const struct queue *queue = key;

    return ((queue->comm * 1000003U + (guint)queue->to) * 1000003U + (guint)queue->from) *
               1000003U +
           (guint)queue->tag;
}

static gboolean same_queue(gconstpointer left, gconstpointer right)
{
    return !memcmp(left, right, offsetof(struct queue, head));
}

static struct queue *find(const struct post *post, uint32_t comm, int32_t to, int32_t from,
                          int32_t tag)
{
    return g_hash_table_lookup(post->queues,
                               &(struct queue){.comm = comm, .to = to, .from = from, .tag = tag});
}

static struct queue *get(struct post *post, uint32_t comm, int32_t to, int32_t from, int32_t tag)
{
    struct queue *queue = find(post, comm, to, from, tag);

    if (!queue) {
        queue = g_new(struct queue, 1);
        *queue = (struct queue){comm, to, from, tag, .head = NO_INDEX, .tail = NO_INDEX};
        g_hash_table_add(post->queues, queue);
    }
    return queue;
}

static uint32_t *next_in(const struct post *post, const struct queue *queue, uint32_t send)
{
    return queue->tag == TRACE_ANY_TAG ? &post->links[send].with_any : &post->links[send].with_tag;
}

static void enqueue(struct post *post, uint32_t index, int32_t tag)
{
    const struct operation *send = OPERATION_AT(post->world, index);
    struct queue *queue = get(post, send->comm, send->peer, send->own, tag);

    *next_in(post, queue, index) = NO_INDEX;
    if (queue->tail != NO_INDEX) {
        *next_in(post, queue, queue->tail) = index;
    } else {
        struct queue *sources = get(post, send->comm, send->peer, PARTNER_ANY, tag);

        queue->head = index;
        queue->next_source = sources->next_source;
        sources->next_source = queue;
    }
    queue->tail = index;
}

static uint32_t first_free(const struct post *post, struct queue *queue)
{
    while (queue && queue->head != NO_INDEX && post->links[queue->head].is_taken)
        queue->head = *next_in(post, queue, queue->head);
    return queue ? queue->head : NO_INDEX;
}

/* From here on, what this receive might have taken cannot be given to another. */
static void close_queues(struct post *post, const struct operation *receive)
{
    get(post, receive->comm, receive->own, PARTNER_ANY, receive->tag)->is_closed = true;
    get(post, receive->comm, receive->own, PARTNER_ANY, TRACE_ANY_TAG)->has_closed_tag = true;
}

static bool is_closed(const struct post *post, const struct operation *receive)
{
    const struct queue *all = find(post, receive->comm, receive->own, PARTNER_ANY, TRACE_ANY_TAG);

    if (!all || !all->has_closed_tag)
        return false;
    if (all->is_closed || receive->tag == TRACE_ANY_TAG)
        return true;

    const struct queue *tagged = find(post, receive->comm, receive->own, PARTNER_ANY, receive->tag);
    return tagged && tagged->is_closed;
}

/* Whether a time of another rank is certain to be later than the receive's end. */
static bool is_after(struct post *post, uint32_t rank, int64_t time_ns,
                     const struct operation *receive)
{
    const struct world *world = post->world;

    if (time_ns == NEVER || receive->done == NO_INDEX)
        return time_ns == NEVER;

    int64_t doubt_ns = clocks__doubt(world, rank, receive->rank);
    post->wants_clocks |= doubt_ns == NEVER;
    return clocks__convert(world, rank, time_ns, receive->rank) >
           STEP_AT(world, receive->done)->end_ns + doubt_ns;
}

/* A member whose sends are not all known may have sent what the receive got. */
static bool knows_all_sends(struct post *post, const struct operation *receive)
{
    const struct comm *comm = COMM_AT(post->world, receive->comm);

    if (post->known_ns[receive->comm] == NEVER)
        return true;
    for (guint i = 0; i < comm->members->len; i++) {
        uint32_t rank = g_array_index(comm->members, uint32_t, i);

        if (rank != receive->rank &&
            !is_after(post, rank, RANK_AT(post->world, rank)->sends_known_ns, receive))
            return false;
        if (rank == receive->rank &&
            (receive->done == NO_INDEX || RANK_AT(post->world, rank)->sends_known_ns <
                                              STEP_AT(post->world, receive->done)->end_ns))
            return false;
    }
    return comm->members->len == comm->size;
}

/* The queue's first free send, unless that is certain to have begun after the receive ended. */
static uint32_t first_in_time(struct post *post, struct queue *queue,
                              const struct operation *receive)
{
    uint32_t index = first_free(post, queue);
    const struct operation *send = index == NO_INDEX ? NULL : OPERATION_AT(post->world, index);

    return send && !is_after(post, send->rank, STEP_AT(post->world, send->posted)->start_ns,
                             receive)
               ? index
               : NO_INDEX;
}

/* How many sources had a send that fits by the time that the receive ended: 0, 1, or 2 if there may
 * be more. `found` is the send of the one. */
static int count_sources(struct post *post, const struct operation *receive, uint32_t *found)
{
    struct queue *queue = find(post, receive->comm, receive->own, receive->peer, receive->tag);
    bool is_wild = receive->peer == PARTNER_ANY;
    int count = 0;

    for (queue = queue && is_wild ? queue->next_source : queue; queue && count < 2;
         queue = is_wild ? queue->next_source : NULL) {
        uint32_t index = first_in_time(post, queue, receive);

        if (index != NO_INDEX) {
            *found = index;
            count++;
        }
    }
    return count < 2 && knows_all_sends(post, receive) ? count : 2;
}

/* The send that the receive got, if any is known. False if it may have got one that is not. */
static bool find_send(struct post *post, const struct operation *receive, uint32_t *found)
{
    if (is_closed(post, receive))
        return false;

    /* A cancel must have worked if there was nothing to receive. */
    if (receive->is_doubtful)
        return count_sources(post, receive, found) == 0;
    if (receive->peer != PARTNER_ANY)
        *found =
            first_free(post, find(post, receive->comm, receive->own, receive->peer, receive->tag));
    else if (count_sources(post, receive, found) == 2)
        return false;
    return *found == NO_INDEX || !OPERATION_AT(post->world, *found)->is_doubtful;
}

static void deliver(struct post *post, uint32_t index)
{
    struct world *world = post->world;
    struct operation *receive = OPERATION_AT(world, index);
    bool takes = receive->role == ROLE_RECEIVE;
    uint32_t found = NO_INDEX;
    bool is_sure = find_send(post, receive, &found);

    world->receives += takes && !(is_sure && receive->is_doubtful);
    if (!is_sure && takes)
        close_queues(post, receive);
    if (!is_sure || found == NO_INDEX)
        return;
    post->links[found].is_taken = takes;

    /* One that was not seen to end may have been cancelled in the end. */
    if (receive->done == NO_INDEX)
        return;
    receive->match = found;
    world->matched += takes;
    if (takes)
        OPERATION_AT(world, found)->match = index;
}

/* The caller owns the array. */
static int64_t *find_known_times(const struct world *world)
{
    int64_t *known_ns = g_new0(int64_t, world->comms->len);

    for (guint i = 0; i < world->comms->len; i++) {
        const struct comm *comm = COMM_AT(world, i);

        known_ns[i] = comm->members->len == comm->size ? NEVER : 0;
        for (guint j = 0; j < comm->members->len; j++)
            known_ns[i] =
                MIN(known_ns[i],
                    RANK_AT(world, g_array_index(comm->members, uint32_t, j))->sends_known_ns);
    }
    return known_ns;
}

bool world__match_messages(struct world *world)
{
    g_autoptr(GHashTable) queues = g_hash_table_new_full(hash_queue, same_queue, g_free, NULL);
    g_autofree struct link *links = g_new0(struct link, world->operations->len);
    g_autofree int64_t *known_ns = find_known_times(world);
    struct post post = {world, queues, links, known_ns, false};

    world->receives = world->matched = 0;
    for (uint32_t i = 0; i < world->operations->len; i++) {
        struct operation *operation = OPERATION_AT(world, i);

        if (operation->role < ROLE_BARRIER)
            operation->match = NO_INDEX;
        if (operation__is_send(operation) && !operation->is_void && operation->tag >= 0) {
            enqueue(&post, i, operation->tag);
            enqueue(&post, i, TRACE_ANY_TAG);
        }
    }
    for (uint32_t i = 0; i < world->operations->len; i++) {
        const struct operation *operation = OPERATION_AT(world, i);

        if ((operation->role == ROLE_RECEIVE || operation->role == ROLE_PROBE) &&
            !operation->is_void)
            deliver(&post, i);
    }
    return post.wants_clocks;
}
