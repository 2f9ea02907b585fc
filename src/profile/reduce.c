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
    thread__add_times(thread, earlier);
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

static void blur_shape(void *entry)
{
    struct shape *shape = entry;

    if (shape->kind != SHAPE_EXACT && shape->kind != SHAPE_BUCKETED)
        return;
    shape->kind = SHAPE_OTHER;
    memset(shape->names, 0, sizeof(shape->names));
    memset(shape->options, 0, sizeof(shape->options));
    memset(shape->sizes, 0, sizeof(shape->sizes));
}

static void blur_call_site(void *site)
{
    ((struct call_site *)site)->place = PROFILE_NONE;
}

static void blur_mpi_entry(void *pointer)
{
    struct mpi_entry *entry = pointer;

    entry->region = PROFILE_NONE;
    entry->partner = PARTNER_UNKNOWN;
    entry->bucket = 0;
    if (entry->size == MPI_SIZE_KNOWN)
        entry->size = MPI_SIZE_OVERFLOW;
}

static void blur_mpi_pair(void *pair)
{
    ((struct mpi_pair *)pair)->to = PARTNER_UNKNOWN;
}

/* Entries that `blur` gives the same key become one. */
static void coarsen(struct process *process, enum detail kind, void (*blur)(void *entry))
{
    size_t size = layout__of(RECORD_DETAILS + kind)->size;
    unsigned count;
    g_autofree char *entries = process__take_details(process, kind, &count);

    for (unsigned i = 0; i < count; i++) {
        blur(entries + i * size);
        process__add_detail(process, kind, entries + i * size);
    }
}

void process__coarsen(struct process *process)
{
    unsigned count;

    coarsen(process, DETAIL_SHAPE, blur_shape);
    coarsen(process, DETAIL_CALL_SITE, blur_call_site);
    coarsen(process, DETAIL_MPI_ENTRY, blur_mpi_entry);
    coarsen(process, DETAIL_MPI_PAIR, blur_mpi_pair);
    /* Regions go too, as they do when the kernel's table is full. */
    g_free(process__take_details(process, DETAIL_MPI_REGION, &count));
}
