#include "profile/balance.h"

#include "profile/amount.h"

bool balance__takes_part(const struct process *process)
{
    for (guint i = 0; i < process->threads->len; i++) {
        if (thread__is_used(process->threads->pdata[i]))
            return true;
    }
    return process->rank >= 0;
}

uint64_t balance__processes(const struct profile *profile)
{
    uint64_t count = 0;

    for (guint i = 0; i < profile->processes->len; i++) {
        const struct process *process = profile->processes->pdata[i];

        if (balance__takes_part(process))
            amount__add(&count, process->count);
    }
    return count;
}

static void widen(struct spread *spread, struct figure time, const struct process *process)
{
    if (!spread->slowest || time.ns < spread->min.ns)
        spread->min = time;
    if (!spread->slowest || time.ns > spread->max.ns) {
        spread->max = time;
        spread->slowest = process;
    }
}

/* An extreme is no surer than the sum: a process that was missed in part may hold the true one. */
static void settle(struct figure *extreme, const struct spread *spread, struct figure sum)
{
    if (!spread->slowest || sum.quality == QUALITY_UNKNOWN)
        *extreme = (struct figure){.quality = QUALITY_UNKNOWN};
    else
        figure__add(extreme, (struct figure){.quality = sum.quality});
}

static void finish(struct spread *spread, struct figure sum, uint64_t processes)
{
    spread->mean = sum;
    spread->mean.ns /= MAX(processes, 1);
    spread->mean.error_ns /= MAX(processes, 1);
    settle(&spread->min, spread, sum);
    settle(&spread->max, spread, sum);
}

struct balance *balance__new(const struct summary *whole, guint routines)
{
    const struct profile *profile = whole->profile;
    struct balance *balance = g_new0(struct balance, 1);
    g_autofree struct spread *spreads = g_new0(struct spread, profile->routines->len + 1);
    g_autofree guint *users = g_new0(guint, profile->routines->len + 1);
    guint singles = 0;

    balance->processes = balance__processes(profile);
    for (guint i = 0; i < profile->processes->len; i++) {
        const struct process *process = profile->processes->pdata[i];

        if (process->count != 1 || !balance__takes_part(process))
            continue;

        struct summary *summary = summary__of_process(whole, process);
        widen(&balance->inside, summary->inside, process);
        for (guint j = 0; j < summary->routines->len; j++) {
            const struct routine_summary *row = summary->routines->pdata[j];

            widen(&spreads[row->tally.routine], row->total, process);
            users[row->tally.routine]++;
        }
        summary__free(summary);
        singles++;
    }
    balance->folded = balance->processes - singles;
    finish(&balance->inside, whole->inside, balance->processes);
    balance->routines = g_new0(struct spread, routines);
    for (guint i = 0; i < routines; i++) {
        const struct routine_summary *row = whole->routines->pdata[i];

        balance->routines[i] = spreads[row->tally.routine];
        if (users[row->tally.routine] < singles)
            balance->routines[i].min = (struct figure){0};
        finish(&balance->routines[i], row->total, balance->processes);
    }
    return balance;
}

void balance__free(struct balance *balance)
{
    g_free(balance->routines);
    g_free(balance);
}
