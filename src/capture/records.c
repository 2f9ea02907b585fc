#include "capture/records.h"

#include "capture/usage.h"
#include "profile/amount.h"

void records__complete(const struct scope *scope, const struct tracked *process,
                       const struct process_state *state, struct process *record, uint64_t end_ns)
{
    uint64_t start_ns = scope->collector.kernel->control->start_ns;
    struct gap full = {PROFILE_NONE, PROFILE_NONE, GAP_TABLE_FULL, false, 0, 0};
    struct gap limited = {PROFILE_NONE, PROFILE_NONE, GAP_COST_LIMIT, false, 0, 0};

    record->from_ns = amount__less(process->start_ns, start_ns);
    record->wall_ns = amount__less(end_ns, start_ns + record->from_ns);
    record->lost_calls = state->lost_calls;
    record->lost_threads = state->lost_threads;
    record->host = g_strdup(scope->collector.run->host);
    if (!record->comm)
        record->comm = g_strdup("");
    if (state->lost_calls || scope->lost_records_ns > MAX(process->start_ns, process->read_ns) ||
        (scope->lost_events_ns > process->start_ns && process->uses->len))
        outages__add(scope->outages, record, full, process->start_ns, end_ns);
    if (state->limited_ns)
        outages__add(scope->outages, record, limited, state->limited_ns, end_ns);
    for (unsigned i = 0; i < record->gaps->len; i++) {
        struct gap *gap = &g_array_index(record->gaps, struct gap, i);

        gap->length_ns = MIN(gap->length_ns, amount__less(end_ns, start_ns + gap->from_ns));
    }
    usage__add_libraries(record, process, scope->collector.profile);
    outages__complete(scope->outages, process, record, end_ns);
}

void records__close(struct scope *scope, struct tracked *process, const struct process_state *state,
                    uint64_t end_ns)
{
    struct process *record = process->record;

    if (record->uid < 0 && tracked__has_news(process))
        scope__label(scope, process);
    if (state->peak_pages && (process->uses->len || record->threads->len))
        usage__of_ended(process, state);
    records__complete(scope, process, state, record, end_ns);
    collect__process(&scope->collector, process, end_ns);
}
