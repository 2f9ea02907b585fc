/* A thread that shows that the profiler is alive, and wakes it if it is not.
 *
 * A stopped profiler cannot shed a routine that turns hot, so the job would pay for as long as the
 * stop lasts. Each beat therefore sets a timer that sends us SIGCONT unless another beat follows.
 */
#pragma once

#include "procs/gate.h"

struct pulse;

/* `gate` may be NULL, and must outlive the pulse otherwise. */
struct pulse *pulse__start(struct gate *gate);
void pulse__stop(struct pulse *pulse);
