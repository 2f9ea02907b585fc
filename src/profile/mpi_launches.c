#include "profile/mpi_launches.h"

#include "base/order.h"
#include "profile/amount.h"
#include "profile/pack.h"

#include <string.h>

/* A launcher, a wrapper script or a rank's child has at most the label. */
static bool was_seen_in_mpi(const struct process *process, const struct profile *profile)
{
    for (guint i = 0; i < process->threads->len; i++) {
        g_autoptr(GArray) tallies = thread__tallies(process->threads->pdata[i]);

        for (guint j = 0; j < tallies->len; j++) {
            const struct tally *tally = &g_array_index(tallies, struct tally, j);

            if (tally__is_used(tally) && routine__is_mpi(profile->routines->pdata[tally->routine]))
                return true;
        }
    }
    return process->mpi.library && process->mpi.wall_ns;
}

uint64_t process__mpi_wall(const struct process *process)
{
    return process->mpi.wall_ns ?: process->wall_ns;
}

double process__started(const struct process *process, const struct profile *profile)
{
    const struct run *run = process__run(process, profile);

    return (run ? (double)run->started : 0) + (double)process->from_ns / 1e9;
}

static double stopped(const struct process *process, const struct profile *profile)
{
    return process__started(process, profile) +
           (double)process->wall_ns / MAX(process->count, 1) / 1e9;
}

int mpi_ranks__compare(gconstpointer left, gconstpointer right)
{
    const struct process *one = *(struct process *const *)left;
    const struct process *other = *(struct process *const *)right;

    return ORDER((unsigned)one->rank, (unsigned)other->rank);
}

void mpi_ranks__check(const GPtrArray *ranks, uint32_t size,
                      void (*found)(enum rank_fault fault, int64_t first, int64_t last, void *data),
                      void *data)
{
    int64_t next = 0, last_repeated = -1;

    for (guint i = 0; i < ranks->len; i++) {
        int rank = ((const struct process *)ranks->pdata[i])->rank;

        if (rank < 0)
            break;
        if (rank > next)
            found(RANK_MISSING, next, rank - 1, data);
        if (rank < next && rank != last_repeated) {
            found(RANK_REPEATED, rank, rank, data);
            last_repeated = rank;
        }
        next = (int64_t)rank + 1;
    }
    if (next < size)
        found(RANK_MISSING, next, (int64_t)size - 1, data);
}

/* Processes that differ in this are of different launches. Ranks that were started through ssh may
 * not know their job. */
static int compare_worlds(const struct process *one, const struct process *other)
{
    int order =
        g_strcmp0(one->mpi.world, other->mpi.world) ?: ORDER(one->mpi.size, other->mpi.size);

    return order || one->mpi.world ? order : g_strcmp0(one->job, other->job);
}

static int compare_processes(gconstpointer left, gconstpointer right, gpointer profile)
{
    const struct process *one = *(struct process *const *)left;
    const struct process *other = *(struct process *const *)right;

    return compare_worlds(one, other)
               ?: mpi_ranks__compare(left, right)
               ?: ORDER(process__started(one, profile), process__started(other, profile));
}

/* Whether `later` is the same rank of a further launch, rather than a repetition. A world's name
 * can come again, or be unknown; counting each rank's lives needs no clock that all nodes share. */
static bool succeeds(const struct process *later, const struct process *earlier,
                     const struct profile *profile)
{
    bool is_same_process = later->pid == earlier->pid && !g_strcmp0(later->host, earlier->host);

    if (later->rank < 0 || is_same_process)
        return false;
    if (later->run == earlier->run)
        return later->from_ns >= amount__sum(earlier->from_ns, earlier->wall_ns);
    /* Runs know their start only to the second. */
    return !later->mpi.world && process__started(later, profile) + 1 >= stopped(earlier, profile);
}

static void free_launch(gpointer data)
{
    struct mpi_launch *launch = data;

    g_ptr_array_unref(launch->ranks);
    g_free(launch);
}

static void count_fault(enum rank_fault fault, int64_t first, int64_t last, void *data)
{
    struct mpi_launch *launch = data;

    *(fault == RANK_MISSING ? &launch->missing : &launch->repeated) += last - first + 1;
}

static void describe(struct mpi_launch *launch, const struct profile *profile)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);
    const struct process *first = launch->ranks->pdata[0];
    uint64_t unnumbered = 0;

    launch->world = first->mpi.world;
    launch->size = first->mpi.size;
    g_ptr_array_sort(launch->ranks, mpi_ranks__compare);
    launch->started = process__started(first, profile);
    for (guint i = 0; i < launch->ranks->len; i++) {
        const struct process *process = launch->ranks->pdata[i];

        launch->job = launch->job ?: process->job;
        launch->library = launch->library ?: process->mpi.library;
        launch->command = launch->command ?: process->mpi.command;
        launch->processes += process->count;
        launch->started = MIN(launch->started, process__started(process, profile));
        launch->stopped = MAX(launch->stopped, stopped(process, profile));
        launch->wall_ns = MAX(launch->wall_ns, process__mpi_wall(process) / MAX(process->count, 1));
        unnumbered += process->rank < 0 ? process->count : 0;
        if (process->host)
            g_hash_table_add(hosts, process->host);
    }
    launch->hosts = g_hash_table_size(hosts);
    mpi_ranks__check(launch->ranks, launch->size, count_fault, launch);
    launch->missing = amount__less(launch->missing, unnumbered);
}

static int compare_launches(gconstpointer left, gconstpointer right)
{
    return ORDER((*(struct mpi_launch *const *)left)->started,
                 (*(struct mpi_launch *const *)right)->started);
}

/* A rank that made no call has only its launcher's word for the world's size, or none. */
static bool fits(const struct process *process, const struct process *rank,
                 const struct profile *profile)
{
    return !g_strcmp0(process->mpi.world, rank->mpi.world) &&
           (process->mpi.world || !g_strcmp0(process->job, rank->job)) &&
           (!process->mpi.size || process->mpi.size == rank->mpi.size) &&
           !succeeds(process, rank, profile) && !succeeds(rank, process, profile);
}

static bool has_rank(const struct mpi_launch *launch, int rank)
{
    for (guint i = 0; i < launch->ranks->len; i++)
        if (((const struct process *)launch->ranks->pdata[i])->rank == rank)
            return true;
    return false;
}

/* A rank's children have its number too, so a place that is taken stays so. */
static bool join(GPtrArray *launches, struct process *process, const struct profile *profile)
{
    for (guint i = 0; process->rank >= 0 && i < launches->len; i++) {
        struct mpi_launch *launch = launches->pdata[i];

        if (fits(process, launch->ranks->pdata[0], profile) && !has_rank(launch, process->rank)) {
            g_ptr_array_add(launch->ranks, process);
            return true;
        }
    }
    return false;
}

static void add_launches(GPtrArray *launches, GPtrArray *ranks, const struct profile *profile)
{
    guint first_of_world = 0, current = 0;

    g_ptr_array_sort_with_data(ranks, compare_processes, (gpointer)profile);
    for (guint i = 0; i < ranks->len; i++) {
        const struct process *process = ranks->pdata[i];
        const struct process *before = i ? ranks->pdata[i - 1] : NULL;

        if (!before || compare_worlds(before, process))
            current = first_of_world = launches->len;
        else if (before->rank != process->rank)
            current = first_of_world;
        else if (succeeds(process, before, profile))
            current++;
        if (current == launches->len) {
            struct mpi_launch *launch = g_new0(struct mpi_launch, 1);

            launch->ranks = g_ptr_array_new();
            g_ptr_array_add(launches, launch);
        }
        g_ptr_array_add(((struct mpi_launch *)launches->pdata[current])->ranks, ranks->pdata[i]);
    }
}

static int compare_pids(gconstpointer left, gconstpointer right)
{
    return ORDER((*(struct process *const *)left)->pid, (*(struct process *const *)right)->pid);
}

GPtrArray *mpi_launches__find(const struct profile *profile)
{
    GPtrArray *launches = g_ptr_array_new_with_free_func(free_launch);
    g_autoptr(GPtrArray) ranks = g_ptr_array_new();
    g_autoptr(GPtrArray) sizeless = g_ptr_array_new();
    g_autoptr(GPtrArray) silent = g_ptr_array_new();

    for (guint i = 0; i < profile->processes->len; i++) {
        struct process *process = profile->processes->pdata[i];

        if (was_seen_in_mpi(process, profile))
            g_ptr_array_add(process->mpi.world && !process->mpi.size ? sizeless : ranks, process);
        else if (process->mpi.library)
            g_ptr_array_add(silent, process);
    }
    add_launches(launches, ranks, profile);
    g_ptr_array_set_size(ranks, 0);
    for (guint i = 0; i < sizeless->len; i++)
        if (!join(launches, sizeless->pdata[i], profile))
            g_ptr_array_add(ranks, sizeless->pdata[i]);
    add_launches(launches, ranks, profile);
    g_ptr_array_sort(silent, compare_pids);
    for (guint i = 0; i < silent->len; i++)
        join(launches, silent->pdata[i], profile);
    for (guint i = 0; i < launches->len; i++)
        describe(launches->pdata[i], profile);
    g_ptr_array_sort(launches, compare_launches);
    return launches;
}

static double rank_time(const struct mpi_launch *launch)
{
    return (double)launch->wall_ns * (double)launch->processes;
}

guint mpi_launches__largest(const GPtrArray *launches)
{
    guint largest = 0;

    for (guint i = 1; i < launches->len; i++)
        if (rank_time(launches->pdata[i]) > rank_time(launches->pdata[largest]))
            largest = i;
    return largest;
}

struct profile *mpi_launch__extract(const struct mpi_launch *launch, const struct profile *profile)
{
    struct profile *part = profile__new();
    g_autofree uint32_t *places = g_new0(uint32_t, profile->runs->len + 1); /* 1 + the new index */

    for (guint i = 0; i < launch->ranks->len; i++) {
        struct process *process = process__copy(launch->ranks->pdata[i], profile, part);
        uint32_t run = ((const struct process *)launch->ranks->pdata[i])->run;

        g_ptr_array_add(part->processes, process);
        if (run >= profile->runs->len)
            continue;
        if (!places[run]) {
            /* Slices are of all the run's processes. */
            g_array_set_size(run__copy(profile->runs->pdata[run], profile, part)->slices, 0);
            places[run] = part->runs->len;
        }
        process->run = places[run] - 1;
    }
    return part;
}
