#include "advice/stalls.h"

#include "advice/clocks.h"

/* No common library waits for the receiver of a smaller message. Open MPI's shared memory does from
 * 4 KiB on, with its header. */
#define LEAST_WAITING_BYTES 4000

/* How many later receives are searched for a message that was ready. */
#define LOOK_AHEAD 8

/* What a step waited for: the receive whose send came last, and the send whose receive did. */
struct need {
    uint32_t receive, send;
    int64_t starved_ns; /* how long it waited for that send */
    int64_t before_ns;  /* the sum of that over the rank's earlier steps */
    bool is_in_row;     /* that send was one of several in a row that ranks waited for together */
};

/* Of a meeting. Each is an operation, or NO_INDEX. */
struct arrivals {
    uint32_t last, root, first_other;
};

struct search {
    const struct world *world;
    struct need *needs; /* by step */
    stall_visitor *visit;
    void *context;
    int64_t doubt_ns;
};

/* When `cause` was posted, by the clock of `waiter`. */
static int64_t posted_ns(const struct world *world, const struct operation *cause,
                         const struct operation *waiter)
{
    return clocks__convert(world, cause->rank, STEP_AT(world, cause->posted)->start_ns,
                           waiter->rank);
}

/* How long the call that completed `waiter` had run when `cause` was posted. 0 if it ended without
 * it, or if the clocks cannot tell. */
static int64_t wait_ns(struct search *search, const struct operation *waiter, uint32_t index)
{
    const struct world *world = search->world;

    if (index == NO_INDEX || waiter->done == NO_INDEX)
        return 0;

    const struct operation *cause = OPERATION_AT(world, index);
    const struct step *step = STEP_AT(world, waiter->done);
    int64_t doubt_ns = clocks__doubt(world, cause->rank, waiter->rank);
    int64_t until_ns = posted_ns(world, cause, waiter);
    if (cause->rank == waiter->rank)
        return 0;
    if (doubt_ns == NEVER || (until_ns > step->start_ns && until_ns - step->start_ns <= doubt_ns))
        search->doubt_ns = MAX(search->doubt_ns, doubt_ns);
    if (doubt_ns == NEVER || until_ns - doubt_ns > step->end_ns)
        return 0;

    int64_t ns = MIN(until_ns, step->end_ns) - step->start_ns;
    return ns > doubt_ns ? ns : 0;
}

static void tell(struct search *search, struct stall stall)
{
    if (stall.ns > 0)
        search->visit(search->context, &stall);
}

static void note_need(struct search *search, uint32_t index)
{
    const struct world *world = search->world;
    const struct operation *operation = OPERATION_AT(world, index);

    if (operation->role >= ROLE_BARRIER ||
        (operation->role == ROLE_SEND && operation->bytes < LEAST_WAITING_BYTES))
        return;

    int64_t ns = wait_ns(search, operation, operation->match);
    if (!ns)
        return;

    struct need *need = &search->needs[operation->done];
    if (!operation__is_send(operation) && ns > need->starved_ns) {
        need->starved_ns = ns;
        need->receive = index;
    } else if (operation__is_send(operation)) {
        const struct operation *other =
            need->send == NO_INDEX ? NULL : OPERATION_AT(world, need->send);

        if (!other || ns > wait_ns(search, other, other->match))
            need->send = index;
    }
}

static void find_needs(struct search *search)
{
    const struct world *world = search->world;

    for (guint i = 0; i < world->steps->len; i++)
        search->needs[i] = (struct need){.receive = NO_INDEX, .send = NO_INDEX};
    for (guint i = 0; i < world->operations->len; i++)
        note_need(search, i);
    for (guint i = 0; i < world->ranks->len; i++)
        for (uint32_t step = RANK_AT(world, i)->first_step + 1; step < RANK_AT(world, i)->end_step;
             step++)
            search->needs[step].before_ns =
                search->needs[step - 1].before_ns + search->needs[step - 1].starved_ns;
}

/* The receive that waited for this send more than for any other; NULL if there is none. */
static const struct operation *starved_by(const struct search *search, const struct operation *send)
{
    if (!operation__is_send(send) || send->match == NO_INDEX)
        return NULL;

    const struct operation *receive = OPERATION_AT(search->world, send->match);
    return search->needs[receive->done].receive == send->match ? receive : NULL;
}

/* Whether another rank was waiting for `send` already when `earlier` was posted. */
static bool continues_row(const struct search *search, const struct operation *earlier,
                          const struct operation *send)
{
    const struct operation *first = starved_by(search, earlier), *next = starved_by(search, send);

    return first && next && earlier->rank == send->rank && first->rank != next->rank &&
           STEP_AT(search->world, next->done)->start_ns < posted_ns(search->world, earlier, next);
}

/* Two sends with different tags are more likely a halo exchange than one rank serving others. */
static void find_rows(struct search *search)
{
    const struct world *world = search->world;
    const struct operation *all = OPERATION_AT(world, 0);

    for (uint32_t first = 0, end; first < world->operations->len; first = end) {
        for (end = first + 1;
             end < world->operations->len && continues_row(search, &all[end - 1], &all[end]);)
            end++;
        if (end - first < 2 || (end - first == 2 && all[first].tag != all[first + 1].tag))
            continue;
        for (uint32_t i = first; i < end; i++)
            search->needs[all[all[i].match].done].is_in_row = true;
    }
}

/* How long a rank had waited for sends up to that time. `step` is its last by then, or its first.
 */
static int64_t starved_until(const struct search *search, const struct world_rank *rank,
                             int64_t time_ns, uint32_t *step)
{
    uint32_t low = rank->first_step, high = rank->end_step;

    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;

        *(STEP_AT(search->world, middle)->start_ns < time_ns ? &low : &high) = middle;
    }
    *step = low;

    const struct need *need = &search->needs[low];
    return need->before_ns +
           CLAMP(time_ns - STEP_AT(search->world, low)->start_ns, 0, need->starved_ns);
}

/* The part of a wait during which the sender was waiting for a third rank. */
static struct stall blocked_part(const struct search *search, struct stall whole)
{
    const struct world *world = search->world;
    const struct operation *receive = OPERATION_AT(world, whole.waiter);
    const struct operation *send = OPERATION_AT(world, whole.cause);
    const struct world_rank *sender = RANK_AT(world, send->rank);
    int64_t from_ns =
        clocks__convert(world, receive->rank, STEP_AT(world, receive->done)->start_ns, send->rank);
    struct stall part = {PATTERN_BLOCKED_SENDER, 0, whole.waiter, whole.cause, NO_INDEX};
    uint32_t first, last;
    int64_t ns = starved_until(search, sender, STEP_AT(world, send->posted)->start_ns, &last) -
                 starved_until(search, sender, from_ns, &first);
    int64_t longest_ns = 0;

    for (uint32_t back = 0; back <= LOOK_AHEAD && first + back <= last; back++) {
        const struct need *need = &search->needs[last - back];

        if (need->starved_ns > longest_ns && last - back != send->posted &&
            OPERATION_AT(world, OPERATION_AT(world, need->receive)->match)->rank != receive->rank) {
            longest_ns = need->starved_ns;
            part.third = need->receive;
        }
    }
    if (part.third != NO_INDEX && ns > clocks__doubt(world, send->rank, receive->rank))
        part.ns = MIN(ns, whole.ns);
    return part;
}

/* The part during which a message had been sent that the rank took only afterwards. */
static struct stall misordered_part(const struct search *search, struct stall whole)
{
    const struct world *world = search->world;
    const struct operation *receive = OPERATION_AT(world, whole.waiter);
    const struct world_rank *rank = RANK_AT(world, receive->rank);
    int64_t until_ns =
        STEP_AT(world, receive->done)->start_ns + search->needs[receive->done].starved_ns;
    struct stall part = {PATTERN_WRONG_ORDER, 0, whole.waiter, whole.cause, NO_INDEX};

    for (uint32_t i = whole.waiter - MIN(LOOK_AHEAD, whole.waiter - rank->first_operation);
         i <= whole.waiter + LOOK_AHEAD && i < rank->end_operation; i++) {
        const struct operation *other = OPERATION_AT(world, i);

        if (i > whole.waiter && other->role >= ROLE_BARRIER)
            break;
        /* What a probe waited for is received next. */
        if (other->role != ROLE_RECEIVE || other->match == NO_INDEX ||
            other->done <= receive->done || other->match == whole.cause)
            continue;

        const struct operation *ready = OPERATION_AT(world, other->match);
        int64_t ns = MIN(until_ns - posted_ns(world, ready, receive), whole.ns);
        if (ns > part.ns && ns > clocks__doubt(world, ready->rank, receive->rank)) {
            part.ns = ns;
            part.third = i;
        }
    }
    return part;
}

static void tell_step(struct search *search, const struct need *need)
{
    const struct world *world = search->world;

    if (need->receive != NO_INDEX) {
        struct stall rest = {PATTERN_LATE_SENDER, need->starved_ns, need->receive,
                             OPERATION_AT(world, need->receive)->match, NO_INDEX};
        struct stall part = blocked_part(search, rest);

        tell(search, part);
        rest.ns -= part.ns;
        if (need->is_in_row) {
            rest.pattern = PATTERN_MULTIPLE_OUTPUT;
        } else {
            part = misordered_part(search, rest);
            tell(search, part);
            rest.ns -= part.ns;
        }
        tell(search, rest);
    }
    if (need->send != NO_INDEX) {
        const struct operation *send = OPERATION_AT(world, need->send);

        tell(search, (struct stall){PATTERN_LATE_RECEIVER,
                                    wait_ns(search, send, send->match) - need->starved_ns,
                                    need->send, send->match, NO_INDEX});
    }
}

static bool is_meeting(const struct operation *operation)
{
    return operation->role >= ROLE_BARRIER && operation->match != NO_INDEX;
}

/* `sign` is 1 to keep the later of the two, and -1 for the earlier. */
static void keep_extreme(const struct world *world, uint32_t *kept, uint32_t index, int sign)
{
    const struct operation *offered = OPERATION_AT(world, index);

    if (*kept == NO_INDEX || sign * (STEP_AT(world, offered->posted)->start_ns -
                                     posted_ns(world, OPERATION_AT(world, *kept), offered)) >
                                 0)
        *kept = index;
}

static struct stall meeting_stall(const struct world *world, uint32_t index,
                                  const struct arrivals *arrivals)
{
    const struct operation *operation = OPERATION_AT(world, index);
    const struct meeting *meeting = MEETING_AT(world, operation->match);
    struct stall stall = {PATTERN_LATE_BROADCAST, 0, index, arrivals->root, NO_INDEX};

    if (operation->role == ROLE_BROADCAST)
        return stall;
    if (operation->role == ROLE_REDUCE) {
        stall.pattern = PATTERN_EARLY_REDUCE;
        stall.cause = index == arrivals->root ? arrivals->first_other : NO_INDEX;
    } else {
        stall.pattern =
            operation->role == ROLE_BARRIER ? PATTERN_WAIT_AT_BARRIER : PATTERN_WAIT_AT_NXN;
        stall.cause = arrivals->last;
    }
    if (meeting->arrived != meeting->size)
        stall.cause = NO_INDEX;
    return stall;
}

static void tell_meetings(struct search *search)
{
    const struct world *world = search->world;
    g_autofree struct arrivals *all = g_new(struct arrivals, world->meetings->len);

    for (guint i = 0; i < world->meetings->len; i++)
        all[i] = (struct arrivals){NO_INDEX, NO_INDEX, NO_INDEX};
    for (guint i = 0; i < world->operations->len; i++) {
        const struct operation *operation = OPERATION_AT(world, i);

        if (!is_meeting(operation))
            continue;
        keep_extreme(world, &all[operation->match].last, i, 1);
        if (operation->own == operation->peer)
            all[operation->match].root = i;
        else
            keep_extreme(world, &all[operation->match].first_other, i, -1);
    }
    for (guint i = 0; i < world->operations->len; i++) {
        const struct operation *operation = OPERATION_AT(world, i);

        if (!is_meeting(operation))
            continue;

        struct stall stall = meeting_stall(world, i, &all[operation->match]);
        stall.ns = wait_ns(search, operation, stall.cause);
        tell(search, stall);
    }
}

int64_t stalls__each(const struct world *world, stall_visitor *visit, void *context)
{
    g_autofree struct need *needs = g_new0(struct need, world->steps->len);
    struct search search = {world, needs, visit, context, 0};

    if (!world->operations->len)
        return 0;
    find_needs(&search);
    find_rows(&search);
    for (guint i = 0; i < world->steps->len; i++)
        tell_step(&search, &needs[i]);
    tell_meetings(&search);
    return search.doubt_ns;
}
