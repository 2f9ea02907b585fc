#include "advice/clocks.h"

#include <math.h>

/* The quickest message of each stretch of the run is kept. */
#define STRETCHES 16
#define MOST_PAIRS 262144
#define SEARCH_STEPS 48

/* NTP slews a clock by no more than this. */
#define MOST_DRIFT 500e-6

/* A clock shows t + offset + drift * t when that of its group shows t. */
struct clock {
    double offset_ns, drift, doubt_ns;
    uint32_t group; /* the clock that it is related to */
    bool is_settled;
    GPtrArray *pairs; /* while they are fitted */
};

struct clocks {
    uint32_t count;
    struct clock *all;
};

/* At this time of the first clock, the second was ahead by no more, or no less, than this. */
struct bound {
    double time_ns, ahead_ns;
};

struct pair {
    uint64_t key;
    uint32_t first, second;
    struct bound upper[STRETCHES], lower[STRETCHES];
    double offset_ns, drift, doubt_ns;
};

struct survey {
    const struct world *world;
    GHashTable *pairs;
    double *first_ns; /* by clock: the start of its first step */
    double span_ns;   /* the longest that any clock's steps go on */
};

struct clocks *clocks__new(uint32_t count)
{
    struct clocks *clocks = g_new(struct clocks, 1);

    *clocks = (struct clocks){count, g_new0(struct clock, count)};
    for (uint32_t i = 0; i < count; i++)
        clocks->all[i].group = i;
    return clocks;
}

void clocks__free(struct clocks *clocks)
{
    g_free(clocks->all);
    g_free(clocks);
}

/* NULL if there is no room. */
static struct pair *get_pair(struct survey *survey, uint32_t first, uint32_t second)
{
    uint64_t key = (uint64_t)first * survey->world->clocks->count + second;
    struct pair *pair = g_hash_table_lookup(survey->pairs, &key);

    if (pair || g_hash_table_size(survey->pairs) >= MOST_PAIRS)
        return pair;
    pair = g_new(struct pair, 1);
    *pair = (struct pair){.key = key, .first = first, .second = second};
    for (int i = 0; i < STRETCHES; i++) {
        pair->upper[i].ahead_ns = INFINITY;
        pair->lower[i].ahead_ns = -INFINITY;
    }
    g_hash_table_add(survey->pairs, pair);
    return pair;
}

/* The cause was posted before the effect was done. */
static void note_order(struct survey *survey, const struct operation *cause,
                       const struct operation *effect)
{
    const struct world *world = survey->world;
    uint32_t from = RANK_AT(world, cause->rank)->clock, to = RANK_AT(world, effect->rank)->clock;
    struct pair *pair = from == to || effect->done == NO_INDEX
                            ? NULL
                            : get_pair(survey, MIN(from, to), MAX(from, to));

    if (!pair)
        return;

    double before = (double)STEP_AT(world, cause->posted)->start_ns;
    double after = (double)STEP_AT(world, effect->done)->end_ns;
    struct bound bound =
        from < to ? (struct bound){before, after - before} : (struct bound){after, before - after};
    double part = (bound.time_ns - survey->first_ns[pair->first]) / (survey->span_ns + 1);
    int stretch = (int)CLAMP(part * STRETCHES, 0, STRETCHES - 1);
    if (from < to && bound.ahead_ns < pair->upper[stretch].ahead_ns)
        pair->upper[stretch] = bound;
    if (from > to && bound.ahead_ns > pair->lower[stretch].ahead_ns)
        pair->lower[stretch] = bound;
}

static void note_operation(struct survey *survey, const struct operation *operation)
{
    const struct world *world = survey->world;
    enum role role = operation->role;

    if (operation->match == NO_INDEX)
        return;
    if (role == ROLE_RECEIVE || role == ROLE_SYNCHRONOUS_SEND) {
        note_order(survey, OPERATION_AT(world, operation->match), operation);
    } else if (role == ROLE_BARRIER || (role == ROLE_ALL_TO_ALL && operation->bytes > 0)) {
        const struct operation *first =
            OPERATION_AT(world, MEETING_AT(world, operation->match)->first);

        if (first->is_void)
            return;
        note_order(survey, first, operation);
        note_order(survey, operation, first);
    }
}

/* The room between the bounds for a line of this slope: negative if it fits nowhere. */
static double room(const struct pair *pair, double drift, double *middle)
{
    double upper = INFINITY, lower = -INFINITY;

    for (int i = 0; i < STRETCHES; i++) {
        upper = MIN(upper, pair->upper[i].ahead_ns - drift * pair->upper[i].time_ns);
        lower = MAX(lower, pair->lower[i].ahead_ns - drift * pair->lower[i].time_ns);
    }
    if (middle)
        *middle = (upper + lower) / 2;
    return upper - lower;
}

/* How far the slope can go from a good one towards `limit`, and still fit. */
static double leeway(const struct pair *pair, double limit)
{
    double fits = pair->drift;

    for (int i = 0; i < SEARCH_STEPS; i++) {
        double middle = (fits + limit) / 2;

        *(room(pair, middle, NULL) >= 0 ? &fits : &limit) = middle;
    }
    return fabs(limit - pair->drift);
}

/* Room is concave in the slope. The doubt covers every line that fits; where none does, the clocks
 * have wandered, by about as much as is lacking. */
static void fit_pair(struct pair *pair, double span_ns)
{
    double low = -MOST_DRIFT, high = MOST_DRIFT;

    pair->doubt_ns = INFINITY;
    if (isinf(room(pair, 0, NULL)))
        return;
    for (int i = 0; i < SEARCH_STEPS; i++) {
        double left = low + (high - low) / 3, right = high - (high - low) / 3;
        double gain = room(pair, right, NULL) - room(pair, left, NULL);

        low = gain >= 0 ? left : low;
        high = gain <= 0 ? right : high;
    }
    pair->drift = (low + high) / 2;

    double width = room(pair, pair->drift, &pair->offset_ns);
    pair->doubt_ns =
        width < 0 ? -2 * width
                  : width / 2 + span_ns * fmax(leeway(pair, -MOST_DRIFT), leeway(pair, MOST_DRIFT));
}

static void relate(const struct clocks *clocks, uint32_t known, const struct pair *pair)
{
    bool forwards = pair->first == known;
    const struct clock *from = &clocks->all[known];
    struct clock *to = &clocks->all[forwards ? pair->second : pair->first];
    double rate = forwards ? 1 + pair->drift : 1 / (1 + pair->drift);
    double offset_ns = forwards ? pair->offset_ns : -pair->offset_ns * rate;

    if (to->is_settled || from->doubt_ns + pair->doubt_ns >= to->doubt_ns)
        return;
    to->offset_ns = from->offset_ns * rate + offset_ns;
    to->drift = (1 + from->drift) * rate - 1;
    to->doubt_ns = from->doubt_ns + pair->doubt_ns;
    to->group = from->group;
}

/* Each clock is reached by the chain of pairs with the least doubt. */
static void relate_all(const struct clocks *clocks)
{
    for (uint32_t round = 0; round < clocks->count; round++) {
        struct clock *next = NULL;

        for (struct clock *clock = clocks->all; clock < clocks->all + clocks->count; clock++)
            if (!clock->is_settled && (!next || clock->doubt_ns < next->doubt_ns))
                next = clock;
        if (!next)
            return;
        if (isinf(next->doubt_ns))
            next->doubt_ns = 0;
        next->is_settled = true;
        for (guint i = 0; i < next->pairs->len; i++)
            relate(clocks, next - clocks->all, next->pairs->pdata[i]);
    }
}

static void measure_span(struct survey *survey)
{
    const struct world *world = survey->world;

    for (uint32_t i = 0; i < world->clocks->count; i++)
        survey->first_ns[i] = INFINITY;
    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 0; i < world->ranks->len; i++) {
            const struct world_rank *rank = RANK_AT(world, i);
            double *first_ns = &survey->first_ns[rank->clock];

            if (rank->end_step == rank->first_step)
                continue;
            *first_ns = fmin(*first_ns, (double)STEP_AT(world, rank->first_step)->start_ns);
            survey->span_ns = fmax(survey->span_ns,
                                   (double)STEP_AT(world, rank->end_step - 1)->end_ns - *first_ns);
        }
    }
}

void clocks__fit(struct clocks *clocks, const struct world *world)
{
    g_autoptr(GHashTable) pairs = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autofree double *first_ns = g_new0(double, clocks->count);
    struct survey survey = {world, pairs, first_ns, 0};
    GHashTableIter each;

    measure_span(&survey);
    for (guint i = 0; clocks->count > 1 && i < world->operations->len; i++)
        note_operation(&survey, OPERATION_AT(world, i));
    for (uint32_t i = 0; i < clocks->count; i++) {
        clocks->all[i].pairs = g_ptr_array_new();
        clocks->all[i].doubt_ns = INFINITY;
    }
    g_hash_table_iter_init(&each, pairs);
    for (void *key; g_hash_table_iter_next(&each, &key, NULL);) {
        struct pair *pair = key;

        fit_pair(pair, survey.span_ns);
        g_ptr_array_add(clocks->all[pair->first].pairs, pair);
        g_ptr_array_add(clocks->all[pair->second].pairs, pair);
    }
    relate_all(clocks);
    for (uint32_t i = 0; i < clocks->count; i++)
        g_clear_pointer(&clocks->all[i].pairs, g_ptr_array_unref);
}

static const struct clock *clock_of(const struct world *world, uint32_t rank)
{
    return &world->clocks->all[RANK_AT(world, rank)->clock];
}

int64_t clocks__convert(const struct world *world, uint32_t from, int64_t time_ns, uint32_t to)
{
    const struct clock *one = clock_of(world, from), *other = clock_of(world, to);

    if (one == other || one->group != other->group)
        return time_ns;

    double common = ((double)time_ns - one->offset_ns) / (1 + one->drift);
    return llround(
        CLAMP(common * (1 + other->drift) + other->offset_ns, (double)-NEVER, (double)NEVER));
}

int64_t clocks__doubt(const struct world *world, uint32_t one, uint32_t other)
{
    const struct clock *first = clock_of(world, one), *second = clock_of(world, other);

    if (first == second)
        return 0;
    return first->group == second->group
               ? llround(fmin(first->doubt_ns + second->doubt_ns + 1, (double)NEVER))
               : NEVER;
}
