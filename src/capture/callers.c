#include "capture/callers.h"

#include <bpf/bpf.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
struct callers *callers__new(struct collector *collector)
{
    return NULL;
}
void callers__free(struct callers *callers)
{
}
void callers__resolve(struct callers *callers, struct profile *profile, bool may_wait)
{
}

static void place_calls(struct tally *tally, const struct tracked *process, uint64_t caller,
                        uint64_t calls)
{
    uint64_t offset;
    const struct file *file = process ? tracked__locate(process, caller, &offset) : NULL;

    /* Code in no file, as a JIT compiler makes, is the program's. */
    if (!process || !caller)
        tally->unplaced_calls += calls;
    else if (file && file->traits.numerical)
        tally->library_calls += calls;
}

void callers__take_row(const struct harvest *harvest, struct target_routine *routine,
                       const struct row *row, struct tally *part)
{
    place_calls(part, harvest->process, row->caller, row->caller_calls);
}

void callers__collect_thread(const struct harvest *harvest)
{
    const struct thread_summary *summary = harvest->summary;
    struct collector *collector = harvest->collector;
    struct caller_key key = {ROW_KEY(summary->id, summary->last_caller_routine),
                             summary->last_caller_address};
    struct caller caller;

    while (ROUTINE_OF_ROW(key.row) &&
           !bpf_map_lookup_elem(collector->kernel->maps.callers, &key, &caller)) {
        struct target_routine *routine =
            catalog__routine(collector->catalog, ROUTINE_OF_ROW(key.row));

        if (!harvest->goes_on)
            bpf_map_delete_elem(collector->kernel->maps.callers, &key);
        if (harvest->thread && routine)
            place_calls(collect__tally(collector, harvest->thread, routine), harvest->process,
                        key.address, caller.calls);
        key.row = ROW_KEY(summary->id, caller.previous_routine);
        key.address = caller.previous_address;
    }
}
