#include "profile/reduce.h"

#include "profile/amount.h"
#include "profile/process.h"

#include <string.h>

static void continue_thread(struct process *process, const struct thread *earlier)
{
    guint known = process->threads->len;
    struct thread *thread =
        earlier->tid ? process__thread(process, earlier->tid) : process__add_thread(process, 0);

    thread->worker = earlier->worker && (thread->worker || process->threads->len > known);
    thread->count = earlier->count;
    amount__add(&thread->run_ns, earlier->run_ns);
    for (guint i = 0; i < earlier->tallies->len; i++) {
        const struct tally *tally = &g_array_index(earlier->tallies, struct tally, i);

        tally__add(thread__tally(thread, tally->routine), tally);
    }
    for (guint i = 0; i < earlier->untied->len; i++) {
        struct library_time untied = g_array_index(earlier->untied, struct library_time, i);

        sampled__join(thread__untied(thread, untied.library), &untied.time);
    }
}

void process__continue(struct process *process, struct process *earlier)
{
    uint64_t mpi_ns = amount__sum(process->mpi.wall_ns, earlier->mpi.wall_ns);

    amount__add(&process->wall_ns, amount__less(process->from_ns, earlier->from_ns));
    process->from_ns = earlier->from_ns;
    /* Only the capture that saw MPI_Init is sure to know the rank's world. */
    if (earlier->mpi.library) {
        struct mpi_rank later = process->mpi;

        process->mpi = earlier->mpi;
        earlier->mpi = later;
        process->rank = earlier->rank;
    }
    process->mpi.wall_ns = mpi_ns;
    amount__add(&process->overhead_ns, earlier->overhead_ns);
    amount__add(&process->lost_calls, earlier->lost_calls);
    amount__add(&process->lost_threads, earlier->lost_threads);
    for (guint i = 0; i < earlier->threads->len; i++)
        continue_thread(process, earlier->threads->pdata[i]);
    for (guint i = 0; i < earlier->gaps->len; i++)
        process__add_gap(process, &g_array_index(earlier->gaps, struct gap, i));
    process__add_details(process, earlier);
    process__free(earlier);
}

static void coarsen_shapes(struct process *process, const struct process *fine)
{
    unsigned count;
    const struct shape *shapes = process__details(fine, DETAIL_SHAPE, &count);

    for (unsigned i = 0; i < count; i++) {
        struct shape shape = shapes[i];

        if (shape.kind == SHAPE_EXACT || shape.kind == SHAPE_BUCKETED) {
            shape.kind = SHAPE_OTHER;
            memset(shape.names, 0, sizeof(shape.names));
            memset(shape.options, 0, sizeof(shape.options));
            memset(shape.sizes, 0, sizeof(shape.sizes));
        }
        process__add_detail(process, DETAIL_SHAPE, &shape);
    }
}

static void coarsen_call_sites(struct process *process, const struct process *fine)
{
    unsigned count;
    const struct call_site *sites = process__details(fine, DETAIL_CALL_SITE, &count);

    for (unsigned i = 0; i < count; i++) {
        struct call_site site = sites[i];

        site.place = PROFILE_NONE;
        process__add_detail(process, DETAIL_CALL_SITE, &site);
    }
}

/* Regions go too, as they do when the kernel's table is full. */
static void coarsen_mpi(struct process *process, const struct process *fine)
{
    unsigned count;
    const struct mpi_entry *entries = process__details(fine, DETAIL_MPI_ENTRY, &count);

    for (unsigned i = 0; i < count; i++) {
        struct mpi_entry entry = entries[i];

        entry.region = PROFILE_NONE;
        entry.partner = PARTNER_UNKNOWN;
        entry.bucket = 0;
        if (entry.size == MPI_SIZE_KNOWN)
            entry.size = MPI_SIZE_OVERFLOW;
        process__add_detail(process, DETAIL_MPI_ENTRY, &entry);
    }

    const struct mpi_pair *pairs = process__details(fine, DETAIL_MPI_PAIR, &count);
    for (unsigned i = 0; i < count; i++) {
        struct mpi_pair pair = pairs[i];

        pair.to = PARTNER_UNKNOWN;
        process__add_detail(process, DETAIL_MPI_PAIR, &pair);
    }
}

static void keep_libraries(struct process *process, const struct process *fine)
{
    unsigned count;
    const struct mapped_library *libraries = process__details(fine, DETAIL_MAPPED_LIBRARY, &count);

    for (unsigned i = 0; i < count; i++)
        process__add_detail(process, DETAIL_MAPPED_LIBRARY, &libraries[i]);
}

void process__coarsen(struct process *process)
{
    struct process fine = {.details = g_steal_pointer(&process->details)};

    coarsen_shapes(process, &fine);
    coarsen_call_sites(process, &fine);
    coarsen_mpi(process, &fine);
    keep_libraries(process, &fine);
    process__clear_details(&fine);
}
