/* Follows each rank's handles through its trace, to turn calls into operations.
 *
 * A communicator is known in all its ranks by its descent: the one that it was made from, how many
 * were made from that before, and the world rank of its rank 0. */
#include "advice/horizons.h"

#include <string.h>

struct descent {
    int64_t parent, number, leader;
    uint32_t comm;
};

/* What a rank's handle of a communicator stands for. */
struct membership {
    int64_t handle;
    uint32_t comm, children;
    int32_t own;
    uint32_t collectives[COLLECTIVE_ROLES];
};

struct request {
    int64_t handle;
    uint32_t send, receive; /* the operations that are under way; each NO_INDEX if none is */
    struct meaning meaning;
    /* What a persistent one starts. Its communicator may have been freed by then. */
    struct trace_event arguments;
    struct membership membership;
};

struct replay {
    struct world *world;
    const struct meaning *meanings;
    GHashTable *descents;
    /* Of the rank that is being read: */
    uint32_t index;
    struct world_rank *rank;
    struct horizons horizons;
    GHashTable *memberships, *requests;
    struct step call; /* the latest */
    uint32_t step;    /* its index, or NO_INDEX while no operation needs it */
    uint32_t retracted;
    bool began, stopped;
};

static guint hash_descent(gconstpointer key)
{
    const struct descent *descent = key;

    return (descent->parent * 1000003 + descent->number) * 1000003 + descent->leader;
}

static gboolean same_descent(gconstpointer left, gconstpointer right)
{
    return !memcmp(left, right, offsetof(struct descent, comm));
}

static uint32_t add_comm(struct world *world, uint32_t size)
{
    struct comm comm = {size, g_array_new(FALSE, FALSE, sizeof(uint32_t)), {0}};

    return g_array_append_val(world->comms, comm)->len - 1;
}

static void join(struct replay *replay, int64_t handle, uint32_t comm, int32_t own)
{
    struct membership membership = {.handle = handle, .comm = comm, .own = own};

    g_array_append_val(COMM_AT(replay->world, comm)->members, replay->index);
    g_hash_table_add(replay->memberships, g_memdup2(&membership, sizeof(membership)));
}

static void make_comm(struct replay *replay, const struct trace_event *event, enum role role)
{
    struct membership *parent = g_hash_table_lookup(replay->memberships, &event->comm);
    bool is_copy = role == ROLE_DUPLICATE;

    if (!parent || role == ROLE_FOREIGN_COMM) {
        g_hash_table_remove(replay->memberships, &event->new_comm);
        return;
    }

    struct descent descent = {parent->comm, parent->children++, is_copy ? 0 : event->new_leader, 0};
    int32_t own = is_copy ? parent->own : (int32_t)event->new_rank;
    int64_t size = is_copy ? COMM_AT(replay->world, parent->comm)->size : event->new_size;
    g_hash_table_remove(replay->memberships, &event->new_comm);
    if (descent.leader < 0 || own < 0 || own >= size)
        return;

    const struct descent *known = g_hash_table_lookup(replay->descents, &descent);
    descent.comm = known ? known->comm : add_comm(replay->world, size);
    if (!known)
        g_hash_table_add(replay->descents, g_memdup2(&descent, sizeof(descent)));
    join(replay, event->new_comm, descent.comm, own);
}

static uint32_t current_step(struct replay *replay)
{
    if (replay->step == NO_INDEX)
        replay->step = g_array_append_val(replay->world->steps, replay->call)->len - 1;
    return replay->step;
}

static uint32_t post(struct replay *replay, const struct membership *membership,
                     struct operation operation)
{
    operation.rank = replay->index;
    operation.posted = current_step(replay);
    operation.done = operation.match = NO_INDEX;
    operation.comm = membership->comm;
    operation.own = membership->own;
    return g_array_append_val(replay->world->operations, operation)->len - 1;
}

static void post_messages(struct replay *replay, struct request *request)
{
    const struct trace_event *event = &request->arguments;
    enum role role = request->meaning.role;
    int64_t now = replay->call.start_ns;
    bool receives = role >= ROLE_RECEIVE, sends = !receives || role == ROLE_EXCHANGE;

    if (request->membership.comm == NO_INDEX) {
        replay->world->anonymous++;
        return;
    }
    if (sends && event->peer >= 0 && now < replay->horizons.sends)
        request->send = post(replay, &request->membership,
                             (struct operation){.role = role == ROLE_EXCHANGE ? ROLE_SEND : role,
                                                .peer = (int32_t)event->peer,
                                                .tag = (int32_t)event->tag,
                                                .bytes = event->bytes});
    if (receives && (event->source >= 0 || event->source == PARTNER_ANY) &&
        now < replay->horizons.receives)
        request->receive = post(replay, &request->membership,
                                (struct operation){.role = role == ROLE_PROBE ? role : ROLE_RECEIVE,
                                                   .peer = (int32_t)event->source,
                                                   .tag = (int32_t)event->source_tag});
}

static void end_operation(struct replay *replay, uint32_t index, const struct trace_event *ending)
{
    if (index == NO_INDEX)
        return;

    struct operation *operation = OPERATION_AT(replay->world, index);
    operation->done = current_step(replay);
    if (!ending || !(ending->flags & TRACE_STATUS))
        return;
    operation->is_void = operation->is_doubtful && ending->flags & TRACE_CANCELLED;
    operation->is_doubtful = false;
    if (operation__is_send(operation) || ending->source < 0 || ending->source_tag < 0)
        return;
    if (operation->peer == PARTNER_ANY)
        operation->peer = (int32_t)ending->source;
    if (operation->tag == TRACE_ANY_TAG)
        operation->tag = (int32_t)ending->source_tag;
}

/* `ending` may hold a status. */
static void complete(struct replay *replay, struct request *request,
                     const struct trace_event *ending)
{
    end_operation(replay, request->send, ending);
    end_operation(replay, request->receive, ending);
    request->send = request->receive = NO_INDEX;
}

static void doubt(struct replay *replay, uint32_t operation)
{
    if (operation != NO_INDEX)
        OPERATION_AT(replay->world, operation)->is_doubtful = true;
}

/* A send that is under way may yet be cancelled unseen. */
static void stop(struct replay *replay, const char *obstacle)
{
    GHashTableIter requests;

    g_hash_table_iter_init(&requests, replay->requests);
    for (void *request; g_hash_table_iter_next(&requests, &request, NULL);)
        doubt(replay, ((struct request *)request)->send);
    replay->stopped = true;
    replay->rank->obstacle = obstacle;
}

static void communicate(struct replay *replay, const struct trace_event *event,
                        struct meaning meaning)
{
    const struct membership *membership = g_hash_table_lookup(replay->memberships, &event->comm);
    struct request request = {
        event->request, NO_INDEX, NO_INDEX,
        meaning,        *event,   membership ? *membership : (struct membership){.comm = NO_INDEX}};

    if (!meaning.is_persistent)
        post_messages(replay, &request);
    if (meaning.makes_request)
        g_hash_table_add(replay->requests, g_memdup2(&request, sizeof(request)));
    else
        complete(replay, &request, NULL);
}

static void follow_request(struct replay *replay, const struct trace_event *event, enum role role)
{
    struct request *request = g_hash_table_lookup(replay->requests, &event->request);
    bool is_sure = replay->call.start_ns < replay->horizons.requests;

    if (role == ROLE_CANCEL && !is_sure) {
        stop(replay, replay->horizons.obstacle);
    } else if (!request) {
        return;
    } else if (role == ROLE_CANCEL) {
        doubt(replay, request->send);
        doubt(replay, request->receive);
    } else if (role == ROLE_START && request->meaning.is_persistent) {
        request->send = request->receive = NO_INDEX;
        post_messages(replay, request);
    } else if (role == ROLE_COMPLETE && is_sure) {
        /* MPICH leaves the status of MPI_Isendrecv unset. */
        complete(replay, request, request->meaning.role == ROLE_EXCHANGE ? NULL : event);
        if (!request->meaning.is_persistent)
            g_hash_table_remove(replay->requests, &event->request);
    } else if (role == ROLE_FREE_REQUEST) {
        g_hash_table_remove(replay->requests, &event->request);
    }
}

/* Every rank calls a communicator's collectives in the same order, and so those of each role. */
static void meet(struct replay *replay, const struct trace_event *event, enum role role)
{
    struct world *world = replay->world;
    struct membership *membership = g_hash_table_lookup(replay->memberships, &event->comm);

    world->anonymous += !membership;
    if (!membership || event->start_ns >= replay->horizons.collectives[role - ROLE_BARRIER])
        return;

    struct comm *comm = COMM_AT(world, membership->comm);
    GArray **meetings = &comm->meetings[role - ROLE_BARRIER];
    uint32_t number = membership->collectives[role - ROLE_BARRIER]++;
    uint32_t index =
        post(replay, membership,
             (struct operation){.role = role, .peer = (int32_t)event->peer, .bytes = event->bytes});
    if (!*meetings)
        *meetings = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (number == (*meetings)->len) {
        struct meeting meeting = {comm->size, 0, index};

        g_array_append_val(*meetings, world->meetings->len);
        g_array_append_val(world->meetings, meeting);
    }

    struct operation *operation = OPERATION_AT(world, index);
    operation->done = operation->posted;
    operation->match = g_array_index(*meetings, uint32_t, number);
    MEETING_AT(world, operation->match)->arrived++;
}

static const char *find_obstacle(const struct replay *replay, const struct trace_event *event,
                                 enum role role)
{
    bool changes_thread = replay->began && event->tid != replay->call.tid;
    bool needs_comm = (role >= ROLE_SEND && role <= ROLE_PROBE) || role >= ROLE_DUPLICATE;

    if (!replay->began && (role != ROLE_INIT || event->start_ns < replay->horizons.late_ns))
        return "the trace does not start at MPI_Init; start the job under peak-bpf";
    if (event->start_ns >= replay->horizons.all)
        return replay->horizons.obstacle;
    if (event->flags & TRACE_UNREADABLE && role == ROLE_COMPLETE)
        return "a wait or test was given more than 256 requests at once, or failed";
    if (event->flags & TRACE_UNREADABLE || (needs_comm && role != ROLE_FREE_COMM && !event->comm))
        return "an MPI call failed, or its arguments could not be read";
    if (!replay->began && !(event->flags & TRACE_SEES_ALL))
        return "only some of MPI's routines were probed; use -g MPI";
    if (replay->began && (role == ROLE_INIT || event->start_ns < replay->call.end_ns))
        return "several threads called MPI at once, which leaves the order of messages open";
    /* Another thread's call may have been open, and gone unseen. */
    return changes_thread && replay->horizons.first != NEVER ? replay->horizons.obstacle : NULL;
}

static void follow_call(struct replay *replay, const struct trace_event *event,
                        struct meaning meaning)
{
    enum role role = meaning.role;

    if (meaning.makes_request)
        g_hash_table_remove(replay->requests, &event->request);
    if (role == ROLE_INIT)
        join(replay, TRACE_WORLD, 0, replay->rank->process->rank);
    else if (role >= ROLE_BARRIER)
        meet(replay, event, role);
    else if (role == ROLE_FREE_COMM)
        g_hash_table_remove(replay->memberships, &event->request);
    else if (role >= ROLE_DUPLICATE)
        make_comm(replay, event, role);
    else if (role == ROLE_CANCEL || role == ROLE_FREE_REQUEST)
        follow_request(replay, event, role);
    else if (role >= ROLE_SEND && role <= ROLE_PROBE && !(event->flags & TRACE_NO_MESSAGE))
        communicate(replay, event, meaning);
}

/* Forgets the operations that were posted from this time on, or while it came. */
static void retract(struct replay *replay, int64_t time_ns)
{
    struct world *world = replay->world;

    for (uint32_t count = world->operations->len - replay->rank->first_operation;
         replay->retracted < count; replay->retracted++) {
        struct operation *operation =
            OPERATION_AT(world, world->operations->len - 1 - replay->retracted);

        if (STEP_AT(world, operation->posted)->end_ns <= time_ns)
            break;
        if (operation->role >= ROLE_BARRIER)
            MEETING_AT(world, operation->match)->arrived--;
        operation->match = NO_INDEX;
        operation->is_void = true;
    }
    replay->rank->sends_known_ns = MIN(replay->rank->sends_known_ns, time_ns);
}

static void on_event(void *context, const struct trace_event *event)
{
    struct replay *replay = context;
    const GArray *sites = replay->rank->process->trace->sites;
    struct meaning meaning =
        replay->meanings[g_array_index(sites, struct trace_site, event->site).routine];

    if (!meaning.role)
        return;
    if (replay->stopped) {
        /* Calls are in the order of their ends, so this one may have begun before any other. */
        retract(replay, event->start_ns);
        return;
    }
    if (event->flags & TRACE_REQUEST) {
        if (replay->began && event->tid == replay->call.tid)
            follow_request(replay, event, meaning.role);
        return;
    }

    const char *obstacle = find_obstacle(replay, event, meaning.role);
    if (obstacle) {
        stop(replay, obstacle);
        retract(replay, event->start_ns);
        return;
    }
    replay->began = true;
    replay->call =
        (struct step){event->start_ns, event->start_ns + event->ns, event->site, (int)event->tid};
    replay->step = NO_INDEX;
    follow_call(replay, event, meaning);
    if (meaning.role == ROLE_FINALIZE && replay->horizons.sends == NEVER)
        replay->rank->sends_known_ns = NEVER;
    else if (replay->call.end_ns <= replay->horizons.sends && !replay->stopped)
        replay->rank->sends_known_ns = replay->call.end_ns;
}

static void replay_rank(struct replay *replay)
{
    struct world *world = replay->world;
    struct world_rank *rank = replay->rank;

    rank->first_operation = world->operations->len;
    rank->first_step = world->steps->len;
    if (!rank->obstacle) {
        replay->horizons = horizons__of(rank->process, world->profile, replay->meanings);
        rank->obstacle = replay->horizons.obstacle;
        trace__each(rank->process->trace, on_event, replay);
        if (rank->sends_known_ns != NEVER)
            stop(replay, rank->obstacle);
    }
    rank->end_operation = world->operations->len;
    rank->end_step = world->steps->len;
}

void world__replay(struct world *world, uint32_t size, const struct meaning *meanings)
{
    g_autoptr(GHashTable) descents =
        g_hash_table_new_full(hash_descent, same_descent, g_free, NULL);

    add_comm(world, size);
    for (uint32_t i = 0; i < world->ranks->len; i++) {
        g_autoptr(GHashTable) memberships =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
        g_autoptr(GHashTable) requests =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);

        replay_rank(&(struct replay){world, meanings, descents, i, RANK_AT(world, i),
                                     .memberships = memberships, .requests = requests});
    }
}
