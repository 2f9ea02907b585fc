#include "procs/pulse.h"

#include "base/clock.h"
#include "procs/priority.h"

#include "handshake.h"
#include <signal.h>

#define WAKE_AFTER_NS (GATE_PULSE_NS * 3 / 2)

struct pulse {
    struct gate *gate;
    GThread *thread;
    GMutex lock;
    GCond stopping;
    bool stop;
};

static void *beat(void *argument)
{
    struct pulse *pulse = argument;
    struct sigevent wake = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
    struct itimerspec later = {.it_value.tv_nsec = WAKE_AFTER_NS};
    timer_t timer;
    bool has_timer = !timer_create(CLOCK_MONOTONIC, &wake, &timer);

    /* Or each beat would wait for the end of a busy loader's time slice. */
    priority__step_up();
    g_mutex_lock(&pulse->lock);
    while (!pulse->stop) {
        if (has_timer)
            timer_settime(timer, 0, &later, NULL);
        if (pulse->gate)
            gate__beat(pulse->gate, true);
        g_cond_wait_until(&pulse->stopping, &pulse->lock,
                          (clock__now() + GATE_PULSE_NS) / MICROSECOND);
    }
    g_mutex_unlock(&pulse->lock);
    if (has_timer)
        timer_delete(timer);
    return NULL;
}

struct pulse *pulse__start(struct gate *gate)
{
    struct pulse *pulse = g_new0(struct pulse, 1);

    pulse->gate = gate;
    if (gate)
        gate__beat(gate, true);
    pulse->thread = g_thread_new("pulse", beat, pulse);
    return pulse;
}

void pulse__stop(struct pulse *pulse)
{
    if (!pulse)
        return;
    g_mutex_lock(&pulse->lock);
    pulse->stop = true;
    g_cond_signal(&pulse->stopping);
    g_mutex_unlock(&pulse->lock);
    g_thread_join(pulse->thread);
    if (pulse->gate)
        gate__beat(pulse->gate, false);
    g_free(pulse);
}
