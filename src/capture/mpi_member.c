/* What is known of an MPI process as a whole: its rank, its launch and its wall clock. */
#include "capture/mpi_private.h"

#include "base/clock.h"
#include "base/text.h"
#include "capture/mpi_remainder.h"
#include "capture/notes.h"

#include <bpf/bpf.h>

static void describe_rank(struct process *record, const struct mpi_member *member,
                          const struct mpi_process *entry)
{
    static const char *const libraries[] = {
        [ABI_UNKNOWN] = "unknown", [ABI_OPEN_MPI] = "Open MPI", [ABI_MPICH] = "MPICH"};
    struct mpi_rank *rank = &record->mpi;

    g_free(rank->library);
    g_free(rank->world);
    g_free(rank->command);
    rank->library = g_strdup(libraries[member->abi]);
    rank->world = member->world ? text__printable(member->world) : NULL;
    rank->command = member->command ? text__printable(member->command) : NULL;
    rank->size = entry->world.size ? (uint32_t)entry->world.size : member->size;
    if (entry->world.size)
        record->rank = entry->world.rank;
}

static void note_limits(const struct harvest *harvest, const struct mpi_process *entry)
{
    struct run *run = harvest->collector->run;
    const char *comm = harvest->record->comm ?: "";

    if (!entry->layout.abi)
        notes__add(run,
                   "The MPI library of %s is neither Open MPI nor one with MPICH's ABI, so bytes "
                   "and partners are not known.",
                   comm);
    else if (!entry->layout.type_size || !entry->layout.comm_rank ||
             (entry->world.size && !entry->world.members))
        notes__add(
            run,
            "Not all objects of the MPI library of %s could be read, so bytes of derived "
            "datatypes, or partners outside MPI_COMM_WORLD and its duplicates, may be unknown.",
            comm);
    if (entry->missed_region)
        notes__add(run,
                   "The opening of an MPI region of %s was missed, so some calls are not shown "
                   "under their region.",
                   comm);
    if (entry->lost_region)
        notes__add(run,
                   "An MPI region of %s was missed: the table was full (see --table-size), it was "
                   "nested too deep, or its name was not in memory.",
                   comm);
}

static bool predates_capture(const struct harvest *harvest)
{
    return MAX(harvest->process->start_ns, harvest->process->image_ns) <=
           harvest->collector->kernel->control->start_ns;
}

/* Samples too show a process in a routine. */
static bool was_seen_in(const struct harvest *harvest, const char *prefix)
{
    const GPtrArray *threads = harvest->record->threads;

    for (unsigned i = 0; i < threads->len; i++) {
        const GArray *tallies = ((const struct thread *)threads->pdata[i])->tallies;

        for (unsigned j = 0; j < tallies->len; j++) {
            const struct tally *tally = &g_array_index(tallies, struct tally, j);
            const struct routine *routine =
                harvest->collector->profile->routines->pdata[tally->routine];

            if (tally__is_used(tally) && g_str_has_prefix(routine->name, prefix))
                return true;
        }
    }
    return false;
}

/* The earliest time that was observed and is known to lie after MPI_Init. */
static uint64_t wall_start(const struct harvest *harvest, const struct mpi_process *entry,
                           uint64_t end_ns)
{
    if (entry->init_ns)
        return entry->init_ns;
    if (predates_capture(harvest) && !was_seen_in(harvest, "MPI_Init"))
        return harvest->collector->kernel->control->start_ns;
    if (!entry->first_call_ns)
        return end_ns;
    notes__add(harvest->collector->run,
               "The return of MPI_Init was not seen in a rank of %s, so that rank's wall clock "
               "starts at the first MPI call that was.",
               harvest->record->comm ?: "");
    return entry->first_call_ns;
}

static void take_member(struct mpi *mpi, const struct harvest *harvest,
                        const struct mpi_member *member, const struct mpi_process *entry)
{
    struct process *record = harvest->record;
    uint64_t capture_ns = harvest->collector->kernel->control->start_ns;
    uint64_t last_ns =
        record->wall_ns ? capture_ns + record->from_ns + record->wall_ns : clock__now();
    uint64_t end_ns = entry->finalize_ns ?: last_ns;
    uint64_t start_ns = wall_start(harvest, entry, end_ns);

    describe_rank(record, member, entry);
    /* 0 is for a process that was never seen in MPI: its launch decides whether it is a rank. */
    if (entry->has_called || was_seen_in(harvest, "MPI_"))
        record->mpi.wall_ns += end_ns > start_ns ? end_ns - start_ns : 1;
    if (entry->has_called)
        note_limits(harvest, entry);
    mpi__collect_leftovers(mpi, harvest, entry, end_ns);
}

void mpi__collect_member(struct mpi *mpi, const struct harvest *harvest)
{
    int pid = harvest->process->pid;
    const struct mpi_member *member = mpi__member(mpi, pid);
    struct mpi_process entry;

    if (!member)
        return;
    /* A rank that was running already may compute, or wait in one call, all the time. */
    if (!bpf_map_lookup_elem(mpi->maps.processes, &pid, &entry) &&
        (entry.has_called || predates_capture(harvest)))
        take_member(mpi, harvest, member, &entry);
    if (harvest->goes_on)
        return;
    bpf_map_delete_elem(mpi->maps.processes, &pid);
    g_hash_table_remove(mpi->members, GINT_TO_POINTER(pid));
}

void mpi__collect_process(struct mpi *mpi, const struct harvest *harvest)
{
    if (!mpi)
        return;
    mpi__collect_member(mpi, harvest);
    mpi_remainder__add(harvest->collector->profile, harvest->record);
}
