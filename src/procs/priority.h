/* The loader has to answer within a millisecond even when the job keeps every core busy. */
#pragma once

#include <sched.h>
#include <stdbool.h>

struct priority {
    int policy, nice;
    struct sched_param parameters;
};

/* Gives the calling thread, and those that it starts, the lowest real-time priority, or failing
 * that the highest ordinary one that it may have. Returns what it had. */
struct priority priority__raise(void);
void priority__restore(const struct priority *before);

/* Whether real-time priority is to be had. */
bool priority__is_real_time(void);

/* Puts a thread that has inherited real-time priority just above the one that gave it. */
void priority__step_up(void);
