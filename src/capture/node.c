#include "capture/node.h"

#include "procs/users.h"

#include <bpf/bpf.h>

struct node {
    struct kernel *kernel;
    char *root; /* the path of the scope's cgroup */
    GHashTable *excluded_uids;
    char **excluded_jobs;
};

static bool exclude_users(struct node *node, char **users, GError **error)
{
    for (; users && *users; users++) {
        int64_t uid = users__find(*users);

        if (uid < 0)
            return error__usage(
                error, "--exclude-user: there is no user '%s'; give a name or a uid", *users);
        g_hash_table_add(node->excluded_uids, GUINT_TO_POINTER(uid));
    }
    return true;
}

struct node *node__new(struct kernel *kernel, const struct node_scope *scope, GError **error)
{
    struct node *node = g_new(struct node, 1);
    uint64_t cgroup = 0;

    *node = (struct node){
        kernel, scope->cgroup ? cgroup__identify(scope->cgroup, &cgroup, error) : g_strdup(""),
        g_hash_table_new(NULL, NULL), g_strdupv(scope->excluded_jobs)};
    if (!node->root || !exclude_users(node, scope->excluded_users, error) ||
        !kernel__follow_cgroups(kernel, error)) {
        node__free(node);
        return NULL;
    }
    kernel->control->cgroup = cgroup;
    kernel->control->has_exclusions = scope->excluded_users || scope->excluded_jobs;
    __atomic_store_n(&kernel->control->whole_node, true, __ATOMIC_SEQ_CST);
    return node;
}

void node__free(struct node *node)
{
    if (!node)
        return;
    g_free(node->root);
    g_hash_table_unref(node->excluded_uids);
    g_strfreev(node->excluded_jobs);
    g_free(node);
}

bool node__locate(const struct node *node, int pid, struct membership *membership)
{
    return membership__read(membership, pid, node->root);
}

static bool is_excluded(const struct node *node, const struct process *record)
{
    for (char **job = node->excluded_jobs; record->job && job && *job; job++)
        if (g_pattern_match_simple(*job, record->job))
            return true;
    return g_hash_table_contains(node->excluded_uids, GUINT_TO_POINTER(record->uid));
}

void node__judge(const struct node *node, struct tracked *process)
{
    struct kernel *kernel = node->kernel;
    struct standing standing = {is_excluded(node, process->record), process->execs};
    bool changes = standing.excluded != process->excluded;

    if (!changes && (process->watched || process->excluded))
        return;
    process->excluded = standing.excluded;
    process->watched = !standing.excluded;
    if (process->excluded)
        tracked__drop_uses(process);
    if (process->exited)
        return;
    process->in_maps = true;
    bpf_map_update_elem(kernel->maps.standings, &process->pid, &standing, BPF_ANY);
    if (process->excluded) {
        bpf_map_delete_elem(kernel->maps.grants, &process->pid);
        kernel__renew_grants(kernel);
    }
    if (changes)
        __atomic_add_fetch(&kernel->control->scope_version, 1, __ATOMIC_SEQ_CST);
}
