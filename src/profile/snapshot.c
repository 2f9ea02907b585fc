#include "profile/snapshot.h"

struct snapshot *snapshot__new(struct profile *profile)
{
    struct snapshot *snapshot = g_new0(struct snapshot, 1);

    snapshot->profile = profile;
    snapshot->uses = g_array_new(FALSE, FALSE, sizeof(struct library_use));
    snapshot->jobs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return snapshot;
}

void snapshot__free(struct snapshot *snapshot)
{
    if (!snapshot)
        return;
    profile__free(snapshot->profile);
    g_array_unref(snapshot->uses);
    g_hash_table_unref(snapshot->jobs);
    g_free(snapshot);
}
