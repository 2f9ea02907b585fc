/* second_node PROFILE SECONDS OUTPUT: moves the odd ranks to a run of their own, whose clock is
 * that far ahead and gains 100 parts in a million. */
#include "profile/store.h"
#include "profile/trace.h"

#include <stdlib.h>

struct shift {
    struct trace *to;
    int64_t ns;
};

static void shift_event(void *context, const struct trace_event *event)
{
    const struct shift *shift = context;
    struct trace_event moved = *event;

    moved.start_ns += shift->ns + event->start_ns / 10000;
    moved.ns += event->ns / 10000;
    trace__add_event(shift->to, &moved);
}

int main(int argc, char **argv)
{
    struct profile *profile = argc == 4 ? profile__load(argv[1], NULL) : NULL;

    if (!profile)
        return 1;
    run__copy(profile->runs->pdata[0], profile, profile);
    for (guint i = 0; i < profile->processes->len; i++) {
        struct process *process = profile->processes->pdata[i];

        if (!process->trace || process->rank % 2 != 1)
            continue;

        struct trace *old = g_steal_pointer(&process->trace);
        struct shift shift = {process__trace(process), strtoll(argv[2], NULL, 10) * 1000000000};
        g_array_append_vals(shift.to->sites, old->sites->data, old->sites->len);
        trace__each(old, shift_event, &shift);
        trace__free(old);
        process->run = 1;
    }

    bool saved = profile__save(profile, argv[3], NULL);
    profile__free(profile);
    return !saved;
}
