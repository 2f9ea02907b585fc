/* Moves MPI's calls, messages and regions from the BPF maps into the profile. */
#include "capture/mpi_private.h"
#include "capture/walk.h"

#include "base/text.h"
#include "capture/notes.h"

#include <bpf/bpf.h>

G_STATIC_ASSERT(RANK_NONE == PARTNER_NONE && RANK_UNKNOWN == PARTNER_UNKNOWN &&
                RANK_NULL == PARTNER_NULL && RANK_ANY == PARTNER_ANY);

struct reading {
    struct mpi *mpi;
    const struct harvest *harvest;
    struct profile *profile;
};

static uint32_t unknown_region(const struct reading *reading)
{
    return profile__region(reading->profile, UNKNOWN_REGION);
}

static uint32_t named_region(const struct reading *reading, const struct mpi_region_sums *sums)
{
    g_autofree char *name = g_strndup(sums->name, sizeof(sums->name));
    g_autofree char *printable = text__printable(name);

    return sums->was_closed ? profile__region(reading->profile, printable)
                            : unknown_region(reading);
}

/* Keeps the entry of a thread that has ended until it is known whether the region has a name. */
static void postpone(struct mpi_member *member, struct mpi_entry entry, uint64_t region)
{
    if (!member->waiting) {
        member->waiting = process__new(0);
        member->waiting_regions = g_array_new(FALSE, FALSE, sizeof(region));
    }

    GArray *regions = member->waiting_regions;
    for (entry.region = 0; entry.region < regions->len; entry.region++)
        if (g_array_index(regions, uint64_t, entry.region) == region)
            break;
    if (entry.region == regions->len)
        g_array_append_val(regions, region);
    process__add_detail(member->waiting, DETAIL_MPI_ENTRY, &entry);
}

/* `member` is NULL if the entry cannot wait. */
static void add_in_region(const struct reading *reading, struct mpi_entry entry, uint64_t region,
                          struct mpi_member *member)
{
    struct mpi_region_key key = {reading->harvest->process->pid, region};
    struct mpi_region_sums sums;

    if (region == REGION_NONE) {
        entry.region = PROFILE_NONE;
    } else if (bpf_map_lookup_elem(reading->mpi->maps.regions, &key, &sums)) {
        entry.region = unknown_region(reading);
    } else if (sums.was_closed || !member) {
        entry.region = named_region(reading, &sums);
    } else {
        postpone(member, entry, region);
        return;
    }
    process__add_detail(reading->harvest->record, DETAIL_MPI_ENTRY, &entry);
}

static void take_postponed(const struct reading *reading, const struct mpi_member *member)
{
    unsigned count;
    const struct mpi_entry *entries = process__details(member->waiting, DETAIL_MPI_ENTRY, &count);

    for (unsigned i = 0; i < count; i++)
        add_in_region(reading, entries[i],
                      g_array_index(member->waiting_regions, uint64_t, entries[i].region), NULL);
}

static enum mpi_size size_of(int64_t bucket)
{
    switch (bucket) {
    case BYTES_UNKNOWN:
        return MPI_SIZE_UNKNOWN;
    case BYTES_NONE:
        return MPI_SIZE_NONE;
    case BYTES_ANY:
        return MPI_SIZE_OVERFLOW;
    default:
        return bucket < 0 ? MPI_SIZE_UNKNOWN : MPI_SIZE_KNOWN;
    }
}

static void add_pair(const struct reading *reading, int32_t to, const struct mpi_sums *sums)
{
    struct mpi_pair pair = {to < 0 ? PARTNER_UNKNOWN : to, sums->calls, sums->bytes, sums->total_ns,
                            sums->unsized_calls};

    process__add_detail(reading->harvest->record, DETAIL_MPI_PAIR, &pair);
}

/* NULL if the thread's rows had none. */
static struct tally *find_tally(const struct thread *thread, uint32_t routine)
{
    for (unsigned i = 0; thread && i < thread->tallies->len; i++)
        if (g_array_index(thread->tallies, struct tally, i).routine == routine)
            return &g_array_index(thread->tallies, struct tally, i);
    return NULL;
}

static void add_entry(const struct reading *reading, const struct mpi_key *key,
                      const struct mpi_sums *sums)
{
    const struct target_routine *routine =
        catalog__routine(reading->harvest->collector->catalog, ROUTINE_OF_ROW(key->row));

    if (!routine)
        return;

    struct mpi_entry entry = {
        .routine = routine__index(routine, reading->profile),
        .partner = (int32_t)key->partner,
        .size = size_of(key->bucket),
        .bucket = key->bucket < BYTES_UP_TO ? BYTES_UP_TO - key->bucket : MAX(key->bucket, 0),
        .calls = sums->calls,
        .timed_calls = sums->timed_calls,
        .total_ns = sums->total_ns,
        .min_ns = sums->min_ns,
        .max_ns = sums->max_ns,
        .bytes = sums->bytes,
    };
    const struct harvest *harvest = reading->harvest;
    struct tally *tally = find_tally(harvest->thread, entry.routine);
    bool can_wait = harvest->summary && !harvest->goes_on;

    add_in_region(reading, entry, key->region,
                  can_wait ? mpi__member(reading->mpi, harvest->process->pid) : NULL);
    if (!tally || entry.size == MPI_SIZE_NONE)
        return;
    tally->bytes += sums->bytes;
    /* A thread that runs on may be ahead of its rows. */
    tally->sized_calls = MIN(tally->sized_calls + sums->calls - sums->unsized_calls, tally->calls);
}

/* For a call that the BPF side has described but not recorded. */
static void add_call(const struct reading *reading, const struct mpi_call *call)
{
    struct mpi_key key = {call->row, call->region, call_bucket(call), call->partner};
    uint64_t ns = MAX(call->ns, 0);
    struct mpi_sums sums = {
        .calls = 1,
        .timed_calls = call->ns != NOT_TIMED,
        .total_ns = ns,
        .min_ns = ns,
        .max_ns = ns,
        .bytes = MAX(call->bytes, 0),
        .unsized_calls = call->bytes == BYTES_UNKNOWN,
    };

    add_entry(reading, &key, &sums);
    if (call->is_send)
        add_pair(reading, call->partner, &sums);
}

static void take_chain(const struct reading *reading, int map, struct mpi_key key)
{
    struct mpi_sums sums;

    for (; key.row && !bpf_map_lookup_elem(map, &key, &sums); key = sums.previous) {
        if (!reading->harvest->goes_on)
            bpf_map_delete_elem(map, &key);
        if (!reading->harvest->process || !sums.calls)
            continue;
        if (ROUTINE_OF_ROW(key.row))
            add_entry(reading, &key, &sums);
        else
            add_pair(reading, (int32_t)key.partner, &sums);
    }
}

void mpi__collect_thread(struct mpi *mpi, const struct harvest *harvest)
{
    const __u64 *serial = &harvest->summary->id.serial;
    struct reading reading = {mpi, harvest, harvest->collector->profile};
    struct mpi_caller caller;

    if (!mpi || !harvest->summary->mpi.is_caller ||
        bpf_map_lookup_elem(mpi->maps.callers, serial, &caller))
        return;
    for (enum mpi_table table = 0; table < MPI_TABLES; table++)
        take_chain(&reading, mpi->maps.tables[table], caller.last[table]);
    /* A thread that runs on may have recorded its open call meanwhile. */
    if (harvest->goes_on)
        return;
    bpf_map_delete_elem(mpi->maps.callers, serial);
    if (harvest->process && caller.depth && !caller.signature.is_persistent) {
        caller.call.ns = NOT_TIMED;
        add_call(&reading, &caller.call);
    }
}

/* A receive whose status was never seen. */
static void take_request(void *context, const void *key, const void *value)
{
    const struct reading *reading = context;
    const struct mpi_call *call = value;

    if ((int)call->pid != reading->harvest->process->pid)
        return;
    if (((const struct mpi_request_key *)key)->owner != call->pid)
        add_call(reading, call);
    bpf_map_delete_elem(reading->mpi->maps.requests, key);
}

static void add_region(const struct reading *reading, const struct mpi_region_sums *sums,
                       uint64_t end_ns)
{
    const GArray *ends = reading->mpi->region_epochs;

    if (sums->epoch < ends->len)
        end_ns = MIN(end_ns, g_array_index(ends, uint64_t, sums->epoch));

    int64_t wall_ns = (int64_t)(sums->wall_ns + sums->open * end_ns);
    struct mpi_region region = {named_region(reading, sums), sums->entries, MAX(wall_ns, 0)};
    if (!region.entries)
        return;
    process__add_detail(reading->harvest->record, DETAIL_MPI_REGION, &region);
    /* A region that is open in a snapshot may yet close, and the note would stay. */
    if (!sums->was_closed && !reading->harvest->goes_on)
        notes__add(reading->harvest->collector->run,
                   "An MPI region of %s is shown as " UNKNOWN_REGION ": it was not seen to close, "
                   "so its MPI_Pcontrol(1) may have had no name.",
                   reading->harvest->record->comm ?: "");
}

struct region_search {
    const struct reading *reading;
    uint64_t end_ns;
};

static void take_region(void *context, const void *key, const void *sums)
{
    const struct region_search *search = context;
    const struct reading *reading = search->reading;

    if ((int)((const struct mpi_region_key *)key)->pid != reading->harvest->process->pid)
        return;
    add_region(reading, sums, search->end_ns);
    if (!reading->harvest->goes_on)
        bpf_map_delete_elem(reading->mpi->maps.regions, key);
}

void mpi__collect_leftovers(struct mpi *mpi, const struct harvest *harvest,
                            const struct mpi_process *entry, uint64_t end_ns)
{
    struct reading reading = {mpi, harvest, harvest->collector->profile};
    const struct mpi_member *member = mpi__member(mpi, harvest->process->pid);

    if (entry->has_requests && !harvest->goes_on)
        walk__map(mpi->maps.requests, sizeof(struct mpi_request_key), sizeof(struct mpi_call),
                  take_request, &reading);
    if (member->waiting)
        take_postponed(&reading, member);
    if (entry->has_regions)
        walk__map(mpi->maps.regions, sizeof(struct mpi_region_key), sizeof(struct mpi_region_sums),
                  take_region, &(struct region_search){&reading, end_ns});
    if (entry->lost_region)
        process__add_detail(harvest->record, DETAIL_MPI_REGION,
                            &(struct mpi_region){.region = unknown_region(&reading), .entries = 1});
}
