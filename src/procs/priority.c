#include "procs/priority.h"

#include <sys/resource.h>

#define HIGHEST_NICE (-20)

struct priority priority__raise(void)
{
    struct priority before = {sched_getscheduler(0), getpriority(PRIO_PROCESS, 0), {0}};
    struct sched_param lowest = {.sched_priority = 1};

    sched_getparam(0, &before.parameters);
    if (sched_setscheduler(0, SCHED_RR, &lowest))
        setpriority(PRIO_PROCESS, 0, HIGHEST_NICE);
    return before;
}

void priority__restore(const struct priority *before)
{
    sched_setscheduler(0, before->policy, &before->parameters);
    setpriority(PRIO_PROCESS, 0, before->nice);
}

bool priority__is_real_time(void)
{
    struct priority before = priority__raise();
    bool real_time = sched_getscheduler(0) == SCHED_RR;

    priority__restore(&before);
    return real_time;
}

void priority__step_up(void)
{
    struct sched_param above = {.sched_priority = 2};

    if (sched_getscheduler(0) == SCHED_RR)
        sched_setparam(0, &above);
}
