#include "capture/identity.h"

#include "procs/labels.h"
#include "procs/users.h"

/* A second reading can only add, since a program may have written over its environment. */
static void take_labels(struct tracked *process, char **environment)
{
    int rank = labels__rank(environment);
    char *job = labels__job(environment);

    if (!process->labelled || rank >= 0)
        process->record->rank = rank;
    if (!process->labelled || job) {
        g_free(process->claimed_job);
        process->claimed_job = job;
    }
    process->labelled = true;
}

static bool read_environment(struct tracked *process)
{
    /* In an exec, /proc may already show that of the next program. */
    if (process->exited || tracked__is_in_exec(process))
        return false;

    g_auto(GStrv) environment = proc__strings(process->tid, "environ");
    if (!environment || !*environment)
        return false;
    take_labels(process, environment);
    return true;
}

bool identity__add_piece(struct tracked *process, const struct change *change)
{
    if (!process->environment)
        process->environment = g_string_new(NULL);
    if (!change->piece.offset)
        g_string_truncate(process->environment, 0);
    if (change->piece.offset == process->environment->len)
        g_string_append_len(process->environment, change->text, change->piece.size);
    if (process->environment->len != change->piece.total)
        return false;

    g_autoptr(GString) whole = g_steal_pointer(&process->environment);
    g_auto(GStrv) environment = proc__split_strings(whole->str, whole->len);
    take_labels(process, environment);
    return true;
}

static void inherit_claim(const struct scope *scope, struct tracked *process)
{
    struct tracked *ancestor = scope__find(scope, process->parent);

    for (int i = 0; ancestor && i < MAX_ANCESTORS && !process->claimed_job; i++) {
        bool known = ancestor->labelled || read_environment(ancestor);

        process->claimed_job = g_strdup(ancestor->claimed_job);
        ancestor = known ? NULL : scope__find(scope, ancestor->parent);
    }
}

void identity__update(const struct scope *scope, struct tracked *process)
{
    struct membership *membership = &process->membership;
    struct process *record = process->record;

    /* On a whole node, each move between cgroups is followed as it happens. */
    if (!process->labelled && !scope->node)
        membership__read(membership, process->tid, "");
    if (!process->labelled && !read_environment(process))
        inherit_claim(scope, process);
    g_free(record->job);
    record->job = g_strdup(membership->job ?: process->claimed_job);
    record->uid = membership->owner >= 0 ? membership->owner : process->uid;
    users__ask(record->uid);
}

void identity__name_users(struct profile *profile, uint64_t until_ns)
{
    users__wait(until_ns);
    for (unsigned i = 0; i < profile->processes->len; i++) {
        struct process *process = profile->processes->pdata[i];

        if (process->uid >= 0 && !process->user)
            process->user = users__name(process->uid);
    }
}
