/* Matching, against a simulated MPI that knows which receive got which message. */
#include "advice/clocks.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define RANKS 4
#define COMMS 3 /* the world, a duplicate, and one in reverse order */
#define TAGS 3
#define HANDLES 4
#define ACTIONS 400
#define MOST_TICKS 8192
#define TICK_NS 1000

/* clang-format off */
enum call { INIT, FINALIZE, DUP, SPLIT, SEND, ISEND, SEND_INIT, RECV, IRECV, RECV_INIT, START, WAIT,
            CANCEL, FREE, CALLS };
static const char *const names[CALLS] = {
    "MPI_Init", "MPI_Finalize", "MPI_Comm_dup", "MPI_Comm_split", "MPI_Send", "MPI_Isend",
    "MPI_Send_init", "MPI_Recv", "MPI_Irecv", "MPI_Recv_init", "MPI_Start", "MPI_Wait",
    "MPI_Cancel", "MPI_Request_free"};
/* clang-format on */

enum fault {
    NO_FAULT,
    SHED,
    DROP,
    DETACH,
    LATE,
    LIMIT,
    FAULTS
};

struct message {
    int comm, from, tag, sent; /* `from` is a world rank, and `sent` a tick */
};

struct slot {
    bool is_used, is_active, is_persistent, is_send, is_cancelled;
    int comm, peer, tag, posted;
    struct message got; /* `sent` is 0 until it has one */
};

struct node {
    struct process *process;
    struct slot slots[HANDLES];
    GQueue posted, unexpected, wires[RANKS];
    enum fault fault;
    enum call shed;
    int from, to; /* the ticks of the fault */
    int64_t offset_ns;
    double rate;
};

struct simulation {
    GRand *random;
    struct profile *profile;
    struct node nodes[RANKS];
    bool hides_sources; /* a receive from any source may ignore its status */
    int tick;
    int truth[MOST_TICKS]; /* by the tick at which a receive was posted: that of its send */
    uint64_t completed;
};

static int pick(struct simulation *simulation, int count)
{
    return g_rand_int_range(simulation->random, 0, count);
}

static int local_rank(int comm, int rank)
{
    return comm == 2 && rank >= 0 ? RANKS - 1 - rank : rank;
}

/* Each rank has handles of its own. */
static int64_t comm_handle(int comm, int rank)
{
    return comm ? 100 + (comm + rank) % 2 : TRACE_WORLD;
}

static int64_t time_at(const struct node *node, int tick)
{
    return node->offset_ns + (int64_t)(node->rate * tick * TICK_NS);
}

static int tick_at(const struct node *node, int64_t time_ns)
{
    return (int)((double)(time_ns - node->offset_ns) / node->rate / TICK_NS + 0.5);
}

/* `request` is the handle that the call starts or completes, with its status; or NULL. */
static void record(struct simulation *simulation, int rank, enum call call,
                   struct trace_event event, const struct trace_event *request)
{
    struct node *node = &simulation->nodes[rank];
    int tick = simulation->tick++;

    if (node->fault && tick >= node->from && tick < node->to &&
        (node->fault != SHED || node->shed == call))
        return;
    event.site = call;
    event.start_ns = time_at(node, tick);
    event.ns = TICK_NS / 2;
    trace__add_event(node->process->trace, &event);
    if (!request)
        return;

    struct trace_event item = *request;
    item.site = call;
    item.flags |= TRACE_REQUEST;
    trace__add_event(node->process->trace, &item);
}

static bool fits(const struct slot *receive, const struct message *message)
{
    return receive->comm == message->comm &&
           (receive->peer < 0 || receive->peer == message->from) &&
           (receive->tag < 0 || receive->tag == message->tag);
}

static void hand_over(struct simulation *simulation, struct slot *receive, struct message *message)
{
    receive->got = *message;
    simulation->truth[receive->posted] = message->sent;
    g_free(message);
}

static void arrive(struct simulation *simulation, struct node *node, int from)
{
    struct message *message = g_queue_pop_head(&node->wires[from]);

    for (GList *each = node->posted.head; message && each; each = each->next) {
        if (fits(each->data, message)) {
            hand_over(simulation, each->data, message);
            g_queue_delete_link(&node->posted, each);
            return;
        }
    }
    if (message)
        g_queue_push_tail(&node->unexpected, message);
}

static bool take_unexpected(struct simulation *simulation, struct node *node, struct slot *receive)
{
    receive->posted = simulation->tick;
    receive->got.sent = 0;
    for (GList *each = node->unexpected.head; each; each = each->next) {
        if (fits(receive, each->data)) {
            hand_over(simulation, receive, each->data);
            g_queue_delete_link(&node->unexpected, each);
            return true;
        }
    }
    return false;
}

static void activate(struct simulation *simulation, int rank, struct slot *slot)
{
    struct message message = {slot->comm, rank, slot->tag, simulation->tick};

    slot->is_active = true;
    slot->is_cancelled = false;
    if (slot->is_send)
        g_queue_push_tail(&simulation->nodes[slot->peer].wires[rank],
                          g_memdup2(&message, sizeof(message)));
    else if (!take_unexpected(simulation, &simulation->nodes[rank], slot))
        g_queue_push_tail(&simulation->nodes[rank].posted, slot);
}

static struct trace_event arguments_of(const struct slot *slot, int rank, int64_t request)
{
    int peer = local_rank(slot->comm, slot->peer);

    return (struct trace_event){.comm = comm_handle(slot->comm, rank),
                                .request = request,
                                .peer = peer,
                                .source = peer,
                                .tag = slot->tag,
                                .source_tag = slot->tag};
}

static void add_status(struct simulation *simulation, const struct slot *slot,
                       struct trace_event *event)
{
    bool is_needed = !simulation->hides_sources && (slot->peer < 0 || slot->is_cancelled);

    simulation->completed += !slot->is_send && slot->got.sent;
    if (!is_needed && pick(simulation, 2))
        return;
    event->flags = TRACE_STATUS | (slot->is_cancelled ? TRACE_CANCELLED : 0);
    event->source = local_rank(slot->comm, slot->got.from);
    event->source_tag = slot->got.tag;
}

static void begin_operation(struct simulation *simulation, int rank, int handle)
{
    struct node *node = &simulation->nodes[rank];
    struct slot *slot = &node->slots[handle];
    int form = pick(simulation, 3);

    *slot = (struct slot){.is_send = pick(simulation, 2), .is_persistent = form == 2};
    slot->comm = pick(simulation, COMMS);
    slot->peer = !slot->is_send && !pick(simulation, 2) ? PARTNER_ANY : pick(simulation, RANKS);
    slot->tag = !slot->is_send && !pick(simulation, 2) ? TRACE_ANY_TAG : pick(simulation, TAGS);

    struct trace_event event = arguments_of(slot, rank, form ? 500 + handle : 0);
    if (!form && !slot->is_send) {
        if (!take_unexpected(simulation, node, slot))
            return;
        add_status(simulation, slot, &event);
    } else if (form != 2) {
        activate(simulation, rank, slot);
    }
    slot->is_used = form;
    record(simulation, rank, (slot->is_send ? SEND : RECV) + form, event, NULL);
}

static void use_handle(struct simulation *simulation, int rank, int handle)
{
    struct node *node = &simulation->nodes[rank];
    struct slot *slot = &node->slots[handle];
    struct trace_event none = {0}, item = {.request = 500 + handle, .source = PARTNER_UNKNOWN};

    if (!slot->is_used) {
        begin_operation(simulation, rank, handle);
    } else if (!slot->is_active && pick(simulation, 2)) {
        activate(simulation, rank, slot);
        record(simulation, rank, START, none, &item);
    } else if (!slot->is_active) {
        slot->is_used = false;
        record(simulation, rank, FREE, item, NULL);
    } else if (slot->is_send || slot->got.sent || slot->is_cancelled) {
        add_status(simulation, slot, &item);
        slot->is_active = false;
        slot->is_used = slot->is_persistent;
        record(simulation, rank, WAIT, none, &item);
    } else if (!pick(simulation, 4)) {
        slot->is_cancelled = g_queue_remove(&node->posted, slot);
        record(simulation, rank, CANCEL, item, NULL);
    }
}

static void add_fault(struct simulation *simulation, struct node *node)
{
    node->fault = pick(simulation, FAULTS);
    node->shed = pick(simulation, CALLS);
    node->from = node->fault == LATE ? 0 : pick(simulation, ACTIONS);
    node->to = node->fault == LIMIT ? MOST_TICKS : node->from + 1 + pick(simulation, ACTIONS / 4);

    uint64_t from_ns = time_at(node, node->from), to_ns = time_at(node, node->to);
    struct gap gap = {0,
                      node->fault == SHED ? node->shed : PROFILE_NONE,
                      node->fault == LATE ? GAP_LATE : GAP_SHED,
                      false,
                      from_ns,
                      to_ns - from_ns};
    if (node->fault == DROP || node->fault == LIMIT)
        trace__add_loss(node->process->trace,
                        &(struct trace_loss){0, 1, from_ns, to_ns, true, from_ns});
    else if (node->fault)
        process__add_gap(node->process, &gap);
}

static void add_node(struct simulation *simulation, int rank, bool own_clock)
{
    struct node *node = &simulation->nodes[rank];
    struct process *process = node->process = process__new(10 + rank);

    if (own_clock || !rank)
        profile__add_run(simulation->profile);
    node->offset_ns = own_clock ? pick(simulation, 1000000000) : 0;
    node->rate = own_clock ? g_rand_double_range(simulation->random, 0.9998, 1.0002) : 1;
    process->run = own_clock ? rank : 0;
    process->rank = rank;
    process->mpi.size = RANKS;
    g_ptr_array_add(simulation->profile->processes, process);
    for (int call = 0; call < CALLS; call++)
        trace__add_site(process__trace(process), call, PROFILE_NONE);
}

static void act(struct simulation *simulation)
{
    for (int rank = 0; rank < RANKS; rank++) {
        record(simulation, rank, INIT, (struct trace_event){.flags = TRACE_SEES_ALL}, NULL);
        for (int comm = 1; comm < COMMS; comm++)
            record(simulation, rank, comm == 1 ? DUP : SPLIT,
                   (struct trace_event){.comm = TRACE_WORLD,
                                        .new_comm = comm_handle(comm, rank),
                                        .new_rank = local_rank(comm, rank),
                                        .new_size = RANKS,
                                        .new_leader = local_rank(comm, 0)},
                   NULL);
    }
    while (simulation->tick < ACTIONS) {
        int rank = pick(simulation, RANKS), handle = pick(simulation, HANDLES);

        use_handle(simulation, rank, handle);
        for (int from = 0; from < RANKS; from++)
            arrive(simulation, &simulation->nodes[pick(simulation, RANKS)], from);
    }
    for (int rank = 0; rank < RANKS; rank++)
        record(simulation, rank, FINALIZE, (struct trace_event){0}, NULL);
}

static struct simulation *new_simulation(uint32_t seed, bool own_clocks)
{
    struct simulation *simulation = g_new0(struct simulation, 1);

    simulation->random = g_rand_new_with_seed(seed);
    simulation->profile = profile__new();
    simulation->tick = 1;
    for (int call = 0; call < CALLS; call++)
        profile__routine(simulation->profile, profile__library(simulation->profile, "libmpi.so"),
                         names[call], "MPI");
    for (int rank = 0; rank < RANKS; rank++)
        add_node(simulation, rank, own_clocks);
    return simulation;
}

static void free_simulation(struct simulation *simulation)
{
    for (struct node *node = simulation->nodes; node < simulation->nodes + RANKS; node++) {
        g_queue_clear(&node->posted);
        g_queue_clear_full(&node->unexpected, g_free);
        for (int from = 0; from < RANKS; from++)
            g_queue_clear_full(&node->wires[from], g_free);
    }
    profile__free(simulation->profile);
    g_rand_free(simulation->random);
    g_free(simulation);
}

static int posting_tick(const struct simulation *simulation, const struct world *world,
                        uint32_t index)
{
    const struct operation *operation = OPERATION_AT(world, index);

    return tick_at(&simulation->nodes[operation->rank],
                   STEP_AT(world, operation->posted)->start_ns);
}

static void check_clocks(const struct simulation *simulation, const struct world *world)
{
    for (int rank = 1; rank < RANKS; rank++) {
        for (int tick = 0; tick <= ACTIONS; tick += ACTIONS / 2) {
            int64_t seen = clocks__convert(world, rank, time_at(&simulation->nodes[rank], tick), 0);
            int64_t doubt_ns = clocks__doubt(world, rank, 0);

            assert_true(doubt_ns == NEVER ||
                        llabs(seen - time_at(&simulation->nodes[0], tick)) <= doubt_ns + 2);
        }
    }
}

struct trial {
    bool own_clocks, hides_sources, has_faults;
    uint64_t completed, matched, related; /* over all seeds */
};

static void try_seed(struct trial *trial, uint32_t seed)
{
    struct simulation *simulation = new_simulation(seed, trial->own_clocks);
    g_autoptr(GPtrArray) ranks = g_ptr_array_copy(simulation->profile->processes, NULL, NULL);

    g_ptr_array_set_free_func(ranks, NULL);
    simulation->hides_sources = trial->hides_sources;
    for (int rank = 0; trial->has_faults && rank < RANKS; rank++)
        add_fault(simulation, &simulation->nodes[rank]);
    act(simulation);

    struct world *world =
        world__new(simulation->profile, &(struct mpi_launch){.ranks = ranks, .size = RANKS});
    for (uint32_t i = 0; i < world->operations->len; i++) {
        const struct operation *receive = OPERATION_AT(world, i);

        if (receive->role == ROLE_RECEIVE && receive->match != NO_INDEX &&
            simulation->truth[posting_tick(simulation, world, i)] !=
                posting_tick(simulation, world, receive->match))
            fail_msg("seed %u: the receive of tick %d has the wrong send", seed,
                     posting_tick(simulation, world, i));
    }
    check_clocks(simulation, world);
    trial->completed += simulation->completed;
    trial->matched += world->matched;
    trial->related += clocks__doubt(world, 0, RANKS - 1) < (int64_t)ACTIONS * TICK_NS;
    world__free(world);
    free_simulation(simulation);
}

static struct trial try_seeds(struct trial trial, uint32_t seeds)
{
    for (uint32_t seed = 0; seed < seeds; seed++)
        try_seed(&trial, seed);
    return trial;
}

static void with_statuses_nearly_every_receive_is_matched(void **state)
{
    struct trial trial = try_seeds((struct trial){0}, 200);

    (void)state;
    /* The rest come after a receive from any source that never completed. */
    assert_true(trial.matched > trial.completed * 95 / 100);
}

static void an_ignored_status_never_gives_a_wrong_match(void **state)
{
    struct trial trial = try_seeds((struct trial){.hides_sources = true}, 300);

    (void)state;
    assert_in_range(trial.matched, trial.completed / 10, trial.completed - 1);
}

static void no_gap_gives_a_wrong_match(void **state)
{
    (void)state;
    for (int variant = 0; variant < 4; variant++) {
        struct trial trial =
            try_seeds((struct trial){variant & 1, variant & 2, .has_faults = true}, 500);

        assert_in_range(trial.matched, trial.completed / 50, trial.completed - 1);
    }
}

static void clocks_are_found_within_the_doubt_that_is_stated(void **state)
{
    (void)state;
    assert_in_range(try_seeds((struct trial){.own_clocks = true}, 200).related, 190, 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_statuses_nearly_every_receive_is_matched),
        cmocka_unit_test(an_ignored_status_never_gives_a_wrong_match),
        cmocka_unit_test(no_gap_gives_a_wrong_match),
        cmocka_unit_test(clocks_are_found_within_the_doubt_that_is_stated),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
