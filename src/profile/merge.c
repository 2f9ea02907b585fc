/* Several profiles as one. */
#include "profile/process.h"

/* No two captures on a host start in the same second and last the same to the nanosecond. */
static gboolean same_run(gconstpointer left, gconstpointer right)
{
    const struct run *one = left, *other = right;

    return one->wall_ns == other->wall_ns && one->started == other->started &&
           !g_strcmp0(one->host, other->host) && !g_strcmp0(one->subject, other->subject);
}

static guint hash_run(gconstpointer run)
{
    return g_int64_hash(&((const struct run *)run)->wall_ns);
}

/* Returns each run's index in `sum`, or PROFILE_NONE if it was there before. The caller owns it. */
static uint32_t *move_runs(struct profile *sum, struct profile *part)
{
    g_autoptr(GHashTable) repeated = g_hash_table_new(hash_run, same_run);
    g_autoptr(GHashTable) offered = g_hash_table_new(hash_run, same_run);
    uint32_t *places = g_new(uint32_t, part->runs->len + 1);

    for (guint i = 0; i < part->runs->len; i++) {
        if (((struct run *)part->runs->pdata[i])->wall_ns)
            g_hash_table_add(offered, part->runs->pdata[i]);
    }
    for (guint i = 0; i < sum->runs->len; i++) {
        if (g_hash_table_contains(offered, sum->runs->pdata[i]))
            g_hash_table_add(repeated, sum->runs->pdata[i]);
    }
    for (guint i = 0; i < part->runs->len; i++) {
        places[i] = PROFILE_NONE;
        if (!g_hash_table_contains(repeated, part->runs->pdata[i])) {
            places[i] = sum->runs->len;
            run__renumber(part->runs->pdata[i], part, sum);
            g_ptr_array_add(sum->runs, g_steal_pointer(&part->runs->pdata[i]));
        }
    }
    return places;
}

void profile__merge(struct profile *sum, struct profile *part)
{
    for (guint i = 0; i < part->libraries->len; i++)
        profile__library(sum, part->libraries->pdata[i]);
    for (guint i = 0; i < part->routines->len; i++) {
        const struct routine *routine = part->routines->pdata[i];
        uint32_t library = profile__library(sum, part->libraries->pdata[routine->library]);

        profile__routine(sum, library, routine->name, routine->group);
    }

    g_autofree uint32_t *runs = move_runs(sum, part);
    guint first = sum->processes->len;
    for (guint i = 0; i < part->processes->len; i++) {
        struct process *process = part->processes->pdata[i];

        process->run = process->run < part->runs->len ? runs[process->run] : 0;
        if (process->run == PROFILE_NONE)
            continue;
        g_ptr_array_add(sum->processes, g_steal_pointer(&part->processes->pdata[i]));
    }
    if (sum->processes->len > first)
        processes__renumber((struct process **)sum->processes->pdata + first,
                            sum->processes->len - first, part, sum);
    profile__free(part);
}
