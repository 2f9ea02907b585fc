#include "advice/waits.h"

#include "profile/amount.h"

#include <inttypes.h>
#include <string.h>

#define MOST_GROUPS 100000

const char *const pattern_names[PATTERNS + 1] = {
    [PATTERN_LATE_SENDER] = "late-sender",       [PATTERN_LATE_RECEIVER] = "late-receiver",
    [PATTERN_BLOCKED_SENDER] = "blocked-sender", [PATTERN_MULTIPLE_OUTPUT] = "multiple-output",
    [PATTERN_WRONG_ORDER] = "wrong-order",       [PATTERN_WAIT_AT_BARRIER] = "wait-at-barrier",
    [PATTERN_WAIT_AT_NXN] = "wait-at-nxn",       [PATTERN_LATE_BROADCAST] = "late-broadcast",
    [PATTERN_EARLY_REDUCE] = "early-reduce",
};

struct gathering {
    struct waits *waits;
    GHashTable *groups;
    const uint32_t *lines;
    const struct world *world;
};

static guint hash_group(gconstpointer key)
{
    const struct wait_group *group = key;

    return ((group->site.place * 1000003U + group->cause.place) * 1000003U + group->site.routine) *
               PATTERNS +
           group->pattern;
}

static gboolean same_group(gconstpointer left, gconstpointer right)
{
    return !memcmp(left, right, offsetof(struct wait_group, third));
}

static void free_group(void *data)
{
    struct wait_group *group = data;

    g_hash_table_unref(group->ranks);
    g_hash_table_unref(group->causes);
    g_free(group);
}

/* A compiler makes several calls of one line when it unrolls or inlines. For each place, the first
 * of its line. The caller owns the array. */
static uint32_t *find_lines(const struct profile *profile)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    uint32_t *lines = g_new(uint32_t, profile->places->len);

    for (guint i = 0; i < profile->places->len; i++) {
        const struct place *place = profile->places->pdata[i];

        lines[i] = i;
        if (!place->source || !place->line)
            continue;

        char *key = g_strdup_printf("%s:%u", place->source, place->line);
        void *first;
        if (g_hash_table_lookup_extended(firsts, key, NULL, &first))
            lines[i] = GPOINTER_TO_UINT(first);
        g_hash_table_insert(firsts, key, GUINT_TO_POINTER(lines[i]));
    }
    return lines;
}

static struct trace_site site_of(const struct gathering *gathering,
                                 const struct operation *operation, uint32_t step)
{
    const GArray *sites = RANK_AT(gathering->world, operation->rank)->process->trace->sites;
    struct trace_site site =
        g_array_index(sites, struct trace_site, STEP_AT(gathering->world, step)->site);

    if (site.place != PROFILE_NONE)
        site.place = gathering->lines[site.place];
    return site;
}

static int world_rank_of(const struct world *world, const struct operation *operation)
{
    return RANK_AT(world, operation->rank)->process->rank;
}

static void add_time(GHashTable *times, int rank, uint64_t ns)
{
    struct rank_time *time = g_hash_table_lookup(times, GINT_TO_POINTER(rank));

    if (!time) {
        time = g_new0(struct rank_time, 1);
        time->rank = rank;
        g_hash_table_insert(times, GINT_TO_POINTER(rank), time);
    }
    amount__add(&time->ns, ns);
}

static struct wait_group *get_group(struct gathering *gathering, struct wait_group key)
{
    struct wait_group *group = g_hash_table_lookup(gathering->groups, &key);

    if (!group && gathering->waits->groups->len >= MOST_GROUPS) {
        key.site.place = key.cause.place = PROFILE_NONE;
        group = g_hash_table_lookup(gathering->groups, &key);
    }
    if (group)
        return group;
    group = g_memdup2(&key, sizeof(key));
    group->ranks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    group->causes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_hash_table_add(gathering->groups, group);
    g_ptr_array_add(gathering->waits->groups, group);
    return group;
}

static void on_stall(void *context, const struct stall *stall)
{
    struct gathering *gathering = context;
    const struct world *world = gathering->world;
    const struct operation *waiter = OPERATION_AT(world, stall->waiter);
    const struct operation *cause = OPERATION_AT(world, stall->cause);
    struct wait_group *group = get_group(
        gathering, (struct wait_group){stall->pattern, site_of(gathering, waiter, waiter->done),
                                       site_of(gathering, cause, cause->posted),
                                       .third = {PROFILE_NONE, PROFILE_NONE}});
    uint64_t ns = stall->ns;

    amount__add(&group->ns, ns);
    group->count++;
    add_time(group->ranks, world_rank_of(world, waiter), ns);
    add_time(group->causes, world_rank_of(world, cause), ns);
    if (ns <= group->longest_ns)
        return;
    group->longest_ns = ns;
    group->bytes = operation__is_send(cause) ? cause->bytes : waiter->bytes;
    if (stall->third != NO_INDEX) {
        const struct operation *third = OPERATION_AT(world, stall->third);

        group->third = site_of(gathering, third, third->done);
        group->third_rank = world_rank_of(world, OPERATION_AT(world, third->match));
    }
}

static void add_note(struct waits *waits, char *note)
{
    if (g_ptr_array_find_with_equal_func(waits->notes, note, g_str_equal, NULL))
        g_free(note);
    else
        g_ptr_array_add(waits->notes, note);
}

/* The caller owns the result. */
static char *describe_reach(const struct world *world)
{
    int64_t last_ns = 0;

    for (guint i = 0; i < world->operations->len; i++) {
        const struct operation *operation = OPERATION_AT(world, i);

        if (operation->role == ROLE_RECEIVE && operation->match != NO_INDEX)
            last_ns = MAX(last_ns, STEP_AT(world, operation->done)->end_ns);
    }
    return last_ns ? g_strdup_printf("No message was matched later than %.2f s into the capture.",
                                     (double)last_ns / 1e9)
                   : g_strdup("No message was matched.");
}

static void add_notes(struct waits *waits, const struct world *world, uint32_t size,
                      int64_t doubt_ns)
{
    bool is_hindered = world->ranks->len < size;

    for (guint i = 0; i < world->ranks->len; i++) {
        const char *obstacle = RANK_AT(world, i)->obstacle;

        is_hindered |= obstacle != NULL;
        if (obstacle)
            add_note(waits,
                     g_strdup_printf("Waits between ranks were looked for in part of the run "
                                     "at most: %s.",
                                     obstacle));
    }
    waits->is_partial |= is_hindered || world->matched < world->receives || doubt_ns == NEVER;
    if (is_hindered && world->steps->len)
        add_note(waits, describe_reach(world));
    if (world->ranks->len < size)
        add_note(waits, g_strdup_printf("Only %u of %u ranks have a trace, so waits for the others "
                                        "are missing; give the profiles of all nodes.",
                                        world->ranks->len, size));
    if (world->matched < world->receives)
        add_note(waits,
                 g_strdup_printf(
                     "%" PRIu64 " of %" PRIu64 " traced receives could not be "
                     "tied to a send for certain, so their waits are missing%s.",
                     world->receives - world->matched, world->receives,
                     is_hindered ? "" : "; ask for the status of a wildcard or cancelled receive"));
    if (world->anonymous)
        add_note(waits, g_strdup_printf("%" PRIu64 " calls were not matched, since they used "
                                        "MPI_COMM_SELF, an intercommunicator, or a communicator "
                                        "that was made from a group alone.",
                                        world->anonymous));
    if (doubt_ns == NEVER)
        add_note(waits, g_strdup("Some nodes' clocks cannot be compared, since no matched messages "
                                 "went both ways between them; waits across them are missing."));
    else if (doubt_ns)
        add_note(waits, g_strdup_printf("The nodes' clocks are known to within %.3g ms; shorter "
                                        "waits across nodes are left out.",
                                        (double)doubt_ns / 1e6));
}

static int longest_first(const void *left, const void *right)
{
    return amount__larger_first((*(struct wait_group *const *)left)->ns,
                                (*(struct wait_group *const *)right)->ns);
}

struct waits *waits__find(const struct profile *profile)
{
    g_autoptr(GPtrArray) launches = mpi_launches__find(profile);
    g_autoptr(GHashTable) groups = g_hash_table_new(hash_group, same_group);
    g_autofree uint32_t *lines = find_lines(profile);
    struct waits *waits = g_new0(struct waits, 1);

    waits->groups = g_ptr_array_new_with_free_func(free_group);
    waits->notes = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < launches->len; i++) {
        const struct mpi_launch *launch = launches->pdata[i];
        struct world *world = world__new(profile, launch);

        if (world->ranks->len)
            add_notes(
                waits, world, launch->size,
                stalls__each(world, on_stall, &(struct gathering){waits, groups, lines, world}));
        else if (launch->processes > 1)
            add_note(waits, g_strdup("Waits between ranks were not looked for; profile with "
                                     "--trace to find late senders and the like."));
        world__free(world);
    }
    g_ptr_array_sort(waits->groups, longest_first);
    return waits;
}

void waits__free(struct waits *waits)
{
    g_ptr_array_unref(waits->groups);
    g_ptr_array_unref(waits->notes);
    g_free(waits);
}
