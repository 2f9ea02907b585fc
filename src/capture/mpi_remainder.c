#include "capture/mpi_remainder.h"

#include "capture/mpi_signatures.h"

/* Tallies less entries. */
struct remainder {
    int64_t calls, ns;
    struct mpi_entry untimed; /* an entry that has calls without a duration, if it has any calls */
};

static void add_tallies(const struct profile *profile, const struct thread *thread,
                        GHashTable *remainders)
{
    for (unsigned i = 0; i < thread->tallies->len; i++) {
        const struct tally *tally = &g_array_index(thread->tallies, struct tally, i);
        const struct routine *routine = profile->routines->pdata[tally->routine];
        void *key = GUINT_TO_POINTER(tally->routine);

        if (g_strcmp0(routine->group, "MPI") != 0)
            continue;
        if (!g_hash_table_contains(remainders, key))
            g_hash_table_insert(remainders, key, g_new0(struct remainder, 1));

        struct remainder *remainder = g_hash_table_lookup(remainders, key);
        remainder->calls += (int64_t)tally->calls;
        remainder->ns += (int64_t)tally->total_ns;
    }
}

static void subtract_entries(const struct process *record, GHashTable *remainders)
{
    unsigned count;
    const struct mpi_entry *entries = process__details(record, DETAIL_MPI_ENTRY, &count);

    for (unsigned i = 0; i < count; i++) {
        const struct mpi_entry *entry = &entries[i];
        struct remainder *remainder =
            g_hash_table_lookup(remainders, GUINT_TO_POINTER(entry->routine));

        if (!remainder)
            continue;
        remainder->calls -= (int64_t)entry->calls;
        remainder->ns -= (int64_t)entry->total_ns;
        if (entry->calls > entry->timed_calls)
            remainder->untimed = *entry;
    }
}

static void add_calls(const struct routine *routine, struct process *record, struct mpi_entry entry)
{
    struct mpi_signature signature = mpi_signatures__get(mpi_signatures__number(routine->name));
    bool moves_data = signature.data.extent != EXTENT_NONE && !signature.is_persistent;
    struct mpi_pair pair = {PARTNER_UNKNOWN, entry.calls, 0, entry.total_ns, entry.calls};

    entry.region = PROFILE_NONE;
    entry.size = moves_data ? MPI_SIZE_UNKNOWN : MPI_SIZE_NONE;
    entry.partner = signature.peer != NO_ARGUMENT ? PARTNER_UNKNOWN : PARTNER_NONE;
    process__add_detail(record, DETAIL_MPI_ENTRY, &entry);
    if (moves_data && (signature.action == ACTION_SEND || signature.action == ACTION_START))
        process__add_detail(record, DETAIL_MPI_PAIR, &pair);
}

static void add_time(struct process *record, const struct mpi_entry *like, uint64_t ns)
{
    struct mpi_entry entry = {.routine = like->routine,
                              .region = like->region,
                              .partner = like->partner,
                              .size = like->size,
                              .bucket = like->bucket,
                              .total_ns = ns};

    process__add_detail(record, DETAIL_MPI_ENTRY, &entry);
}

void mpi_remainder__add(const struct profile *profile, struct process *record)
{
    g_autoptr(GHashTable) remainders = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    GHashTableIter each;

    for (unsigned i = 0; i < record->threads->len; i++)
        add_tallies(profile, record->threads->pdata[i], remainders);
    subtract_entries(record, remainders);
    g_hash_table_iter_init(&each, remainders);
    for (void *key, *value; g_hash_table_iter_next(&each, &key, &value);) {
        const struct remainder *remainder = value;
        struct mpi_entry entry = {.routine = GPOINTER_TO_UINT(key),
                                  .calls = MAX(remainder->calls, 0),
                                  .total_ns = MAX(remainder->ns, 0)};

        if (entry.calls)
            add_calls(profile->routines->pdata[entry.routine], record, entry);
        else if (entry.total_ns && remainder->untimed.calls)
            add_time(record, &remainder->untimed, entry.total_ns);
    }
}
