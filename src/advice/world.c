#include "advice/world.h"

#include "advice/clocks.h"

static void clear_comm(void *data)
{
    struct comm *comm = data;

    g_array_unref(comm->members);
    for (int role = 0; role < COLLECTIVE_ROLES; role++)
        g_clear_pointer(&comm->meetings[role], g_array_unref);
}

/* One for each of profile.routines. The caller owns the array. */
static struct meaning *find_meanings(const struct profile *profile)
{
    struct meaning *meanings = g_new0(struct meaning, profile->routines->len);

    for (guint i = 0; i < profile->routines->len; i++) {
        const struct routine *routine = profile->routines->pdata[i];

        if (routine__is_mpi(routine))
            meanings[i] = meaning__of(routine->name);
    }
    return meanings;
}

/* Returns the number of clocks. */
static uint32_t add_ranks(struct world *world, const struct mpi_launch *launch)
{
    g_autoptr(GHashTable) clocks = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < launch->ranks->len; i++) {
        const struct process *process = launch->ranks->pdata[i];
        struct world_rank rank = {.process = process};
        void *run = GUINT_TO_POINTER(process->run);

        if (!process->trace)
            continue;
        if (launch->repeated || process->rank < 0 || (uint32_t)process->rank >= launch->size)
            rank.obstacle = "the launch's ranks cannot be told apart";
        if (!g_hash_table_contains(clocks, run))
            g_hash_table_insert(clocks, run, GUINT_TO_POINTER(g_hash_table_size(clocks)));
        rank.clock = GPOINTER_TO_UINT(g_hash_table_lookup(clocks, run));
        g_array_append_val(world->ranks, rank);
    }
    return g_hash_table_size(clocks);
}

struct world *world__new(const struct profile *profile, const struct mpi_launch *launch)
{
    g_autofree struct meaning *meanings = find_meanings(profile);
    struct world *world = g_new(struct world, 1);

    *world = (struct world){
        .profile = profile,
        .ranks = g_array_new(FALSE, FALSE, sizeof(struct world_rank)),
        .steps = g_array_new(FALSE, FALSE, sizeof(struct step)),
        .operations = g_array_new(FALSE, FALSE, sizeof(struct operation)),
        .comms = g_array_new(FALSE, FALSE, sizeof(struct comm)),
        .meetings = g_array_new(FALSE, FALSE, sizeof(struct meeting)),
    };
    g_array_set_clear_func(world->comms, clear_comm);
    world->clocks = clocks__new(add_ranks(world, launch));
    world__replay(world, launch->size, meanings);

    bool wants_clocks = world__match_messages(world);
    clocks__fit(world->clocks, world);
    if (wants_clocks)
        world__match_messages(world);
    return world;
}

void world__free(struct world *world)
{
    g_array_unref(world->ranks);
    g_array_unref(world->steps);
    g_array_unref(world->operations);
    g_array_unref(world->comms);
    g_array_unref(world->meetings);
    clocks__free(world->clocks);
    g_free(world);
}
