#include "profile/owners.h"

#include "profile/amount.h"
#include "profile/balance.h"

static const char *executable_of(const struct process *process)
{
    return process->executable ?: process->comm;
}

static int by_account(const struct process *one, const struct process *other)
{
    return g_strcmp0(one->job, other->job) ?: g_strcmp0(one->user, other->user);
}

static int by_owner(gconstpointer left, gconstpointer right)
{
    const struct process *one = *(struct process *const *)left;
    const struct process *other = *(struct process *const *)right;

    return by_account(one, other) ?: g_strcmp0(executable_of(one), executable_of(other));
}

static int longest_first(gconstpointer left, gconstpointer right)
{
    return amount__larger_first(((const struct owner *)left)->inside.ns,
                                ((const struct owner *)right)->inside.ns);
}

static struct owner summarize(const struct summary *whole, const struct process *const *processes,
                              guint count)
{
    struct summary *summary = summary__of_processes(whole, processes, count);
    const struct routine_summary *top = summary->routines->len ? summary->routines->pdata[0] : NULL;
    struct owner owner = {processes[0]->job,        processes[0]->user, executable_of(processes[0]),
                          summary->processes,       summary->run_ns,    summary->inside,
                          top ? top->routine : NULL};

    summary__free(summary);
    return owner;
}

GArray *owners__of_profile(const struct summary *whole)
{
    GArray *owners = g_array_new(FALSE, FALSE, sizeof(struct owner));
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    bool several = false;

    for (guint i = 0; i < whole->profile->processes->len; i++) {
        struct process *process = whole->profile->processes->pdata[i];

        if (balance__takes_part(process)) {
            g_ptr_array_add(chosen, process);
            several = several || by_account(process, chosen->pdata[0]);
        }
    }
    if (!several)
        return owners;
    g_ptr_array_sort(chosen, by_owner);
    for (guint first = 0, end = 0; first < chosen->len; first = end) {
        while (end < chosen->len && !by_owner(&chosen->pdata[first], &chosen->pdata[end]))
            end++;

        struct owner owner =
            summarize(whole, (const struct process *const *)chosen->pdata + first, end - first);
        g_array_append_val(owners, owner);
    }
    g_array_sort(owners, longest_first);
    return owners;
}
