#include "profile/snapshot.h"

#include <inttypes.h>

struct snapshot *snapshot__new(struct profile *profile)
{
    struct snapshot *snapshot = g_new0(struct snapshot, 1);

    snapshot->profile = profile;
    snapshot->jobs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    snapshot->scheduled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return snapshot;
}

void snapshot__free(struct snapshot *snapshot)
{
    if (!snapshot)
        return;
    profile__free(snapshot->profile);
    g_hash_table_unref(snapshot->jobs);
    g_hash_table_unref(snapshot->scheduled);
    g_free(snapshot);
}

char *snapshot__job_key(const char *id, int64_t uid)
{
    return g_strdup_printf("%s %" PRId64, id, MAX(uid, 0));
}

void snapshot__add_job(struct snapshot *snapshot, const char *id, int64_t uid)
{
    g_hash_table_add(snapshot->jobs, snapshot__job_key(id, uid));
}

bool snapshot__job_goes_on(const struct snapshot *snapshot, const char *id, int64_t uid)
{
    g_autofree char *own = snapshot__job_key(id, uid);
    g_autofree char *shared = snapshot__job_key(id, EVERY_USER);

    return g_hash_table_contains(snapshot->jobs, own) ||
           g_hash_table_contains(snapshot->jobs, shared);
}
