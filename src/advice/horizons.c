#include "advice/horizons.h"

static void lower(struct horizons *horizons, int64_t *horizon, uint64_t time_ns, const char *cause)
{
    int64_t at = (int64_t)MIN(time_ns, (uint64_t)TRACE_LATEST_NS);

    *horizon = MIN(*horizon, at);
    if (at < horizons->first) {
        horizons->first = at;
        horizons->obstacle = cause;
    }
}

static void miss_routine(struct horizons *horizons, struct meaning meaning, uint64_t from_ns)
{
    static const char cause[] =
        "an MPI routine was shed to stay within the budget, which --exact avoids";
    enum role role = meaning.role;

    if (meaning.makes_request)
        lower(horizons, &horizons->requests, from_ns, cause);
    if (meaning.is_persistent || role == ROLE_START ||
        (role >= ROLE_CANCEL && role <= ROLE_FREE_COMM))
        lower(horizons, &horizons->all, from_ns, cause);
    if (role == ROLE_SEND || role == ROLE_SYNCHRONOUS_SEND || role == ROLE_EXCHANGE)
        lower(horizons, &horizons->sends, from_ns, cause);
    if (role == ROLE_RECEIVE || role == ROLE_EXCHANGE)
        lower(horizons, &horizons->receives, from_ns, cause);
    if (role >= ROLE_BARRIER)
        lower(horizons, &horizons->collectives[role - ROLE_BARRIER], from_ns, cause);
    if (role == ROLE_COMPLETE || role == ROLE_PROBE)
        horizons->obstacle = horizons->obstacle ?: cause;
}

static bool holds_mpi(const struct process *process, const struct profile *profile,
                      const struct meaning *meanings, uint32_t library)
{
    for (guint i = 0; i < process->trace->sites->len; i++) {
        uint32_t routine = g_array_index(process->trace->sites, struct trace_site, i).routine;

        if (meanings[routine].role &&
            ((const struct routine *)profile->routines->pdata[routine])->library == library)
            return true;
    }
    return library == PROFILE_NONE;
}

struct horizons horizons__of(const struct process *process, const struct profile *profile,
                             const struct meaning *meanings)
{
    struct horizons horizons = {NEVER, NEVER, NEVER, NEVER, .first = NEVER};

    for (int role = 0; role < COLLECTIVE_ROLES; role++)
        horizons.collectives[role] = NEVER;
    if (process->lost_calls || process->lost_threads)
        lower(&horizons, &horizons.all, 0, "a table was full; raise --table-size");
    for (guint i = 0; i < process->gaps->len; i++) {
        const struct gap *gap = &g_array_index(process->gaps, struct gap, i);

        if (gap->routine != PROFILE_NONE)
            miss_routine(&horizons, meanings[gap->routine], gap->from_ns);
        else if (!holds_mpi(process, profile, meanings, gap->library))
            continue;
        else if (gap->reason == GAP_LATE)
            horizons.late_ns =
                MAX(horizons.late_ns, (int64_t)MIN(gap->from_ns + gap->length_ns, (uint64_t)NEVER));
        else
            lower(&horizons, &horizons.all, gap->from_ns, "the probes were detached for a time");
    }
    for (guint i = 0; i < process->trace->losses->len; i++) {
        const struct trace_loss *loss =
            &g_array_index(process->trace->losses, struct trace_loss, i);

        if (loss->has_mpi)
            lower(&horizons, &horizons.all, loss->mpi_from_ns,
                  "MPI calls were dropped, or came after the limit that --trace-size sets");
    }
    return horizons;
}
