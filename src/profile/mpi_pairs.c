#include "profile/mpi_pairs.h"

static bool is_busier(const struct mpi_pair_summary *one, const struct mpi_pair_summary *other)
{
    if (one->traffic.bytes.value != other->traffic.bytes.value)
        return one->traffic.bytes.value > other->traffic.bytes.value;
    return one->traffic.calls.value > other->traffic.calls.value;
}

/* There may be millions of pairs, so they are not sorted. */
GPtrArray *mpi_pairs__busiest(const GArray *pairs, guint most)
{
    GPtrArray *busiest = g_ptr_array_new();

    for (guint i = 0; i < pairs->len; i++) {
        struct mpi_pair_summary *pair = &g_array_index(pairs, struct mpi_pair_summary, i);
        guint place = busiest->len;

        while (place && is_busier(pair, busiest->pdata[place - 1]))
            place--;
        g_ptr_array_insert(busiest, place, pair);
        g_ptr_array_set_size(busiest, MIN(busiest->len, most));
    }
    return busiest;
}
