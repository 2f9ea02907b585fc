#include "capture/sampler.h"

#include "base/clock.h"
#include "capture/policy.h"
#include "procs/perf.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A fixed period can keep step with a program's main loop, and then sees only part of it. So it is
 * varied by this much, and no more often than is cheap: each processor has to be told. */
#define JITTER 0.15
#define JITTER_NS (100 * MILLISECOND)
#define JITTER_NS_PER_PROCESSOR (8 * MILLISECOND)

/* The rate is set once a second, or at once after this many. */
#define FLOOD_OF_SAMPLES 500

struct sampler {
    GArray *fds;
    bool allowed, idle;
    uint64_t floor_ns, period_ns, longest_ns;
    uint64_t set_ns; /* period_ns, with jitter */
    uint64_t started_ns, adapted_ns, jittered_ns, samples;
};

static struct perf_event_attr clock_event(uint64_t period_ns)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = period_ns,
    };
}

static bool tell_all(const struct sampler *sampler, unsigned long request, uintptr_t argument)
{
    bool all = true;

    for (unsigned i = 0; i < sampler->fds->len; i++)
        all &= !ioctl(g_array_index(sampler->fds, int, i), request, argument);
    return all;
}

struct sampler *sampler__new(struct kernel *kernel, double share, GError **error)
{
    uint64_t affordable_ns = kernel->control->costs.sample_ns / share;
    uint64_t period_ns = MAX(policy__sample_period(1, 0), affordable_ns);
    struct perf_event_attr attributes = clock_event(period_ns);

    attributes.disabled = 1;
    GArray *fds = perf__open_everywhere(&attributes, "sample the processors", error);
    if (!fds)
        return NULL;

    struct sampler *sampler = g_new(struct sampler, 1);
    *sampler = (struct sampler){.fds = fds,
                                .floor_ns = affordable_ns,
                                .period_ns = period_ns,
                                .longest_ns = period_ns,
                                .started_ns = clock__now(),
                                .adapted_ns = clock__now()};
    if (tell_all(sampler, PERF_EVENT_IOC_SET_BPF, kernel->tick_program))
        return sampler;
    error__fail(error, "cannot attach the sampler: %s", g_strerror(errno));
    sampler__free(sampler);
    return NULL;
}

void sampler__free(struct sampler *sampler)
{
    if (sampler)
        g_array_unref(sampler->fds);
    g_free(sampler);
}

static bool is_running(const struct sampler *sampler)
{
    return sampler->allowed && !sampler->idle;
}

static void set_state(struct sampler *sampler, bool *flag, bool value)
{
    bool was_running = is_running(sampler);

    *flag = value;
    if (is_running(sampler) != was_running)
        tell_all(sampler, was_running ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
}

void sampler__run(struct sampler *sampler, bool running)
{
    set_state(sampler, &sampler->allowed, running);
}

void sampler__idle(struct sampler *sampler, bool idle)
{
    set_state(sampler, &sampler->idle, idle);
}

void sampler__adapt(struct sampler *sampler, uint64_t samples)
{
    uint64_t now = clock__now();
    bool flooded = samples >= sampler->samples + FLOOD_OF_SAMPLES;

    if (!is_running(sampler))
        return;
    if (flooded || now >= sampler->adapted_ns + SECOND) {
        double busy_cores =
            (double)(samples - sampler->samples) * sampler->period_ns / (now - sampler->adapted_ns);

        sampler->period_ns =
            MAX(policy__sample_period(busy_cores, now - sampler->started_ns), sampler->floor_ns);
        sampler->longest_ns = MAX(sampler->longest_ns, sampler->period_ns);
        sampler->adapted_ns = now;
        sampler->samples = samples;
    }

    /* Each change also starts the period afresh, so several must pass in between. */
    if (flooded ||
        now >= sampler->jittered_ns + MAX(JITTER_NS + JITTER_NS_PER_PROCESSOR * sampler->fds->len,
                                          8 * sampler->set_ns)) {
        sampler->set_ns = sampler->period_ns * g_random_double_range(1 - JITTER, 1 + JITTER);
        sampler->jittered_ns = now;
        tell_all(sampler, PERF_EVENT_IOC_PERIOD, (uintptr_t)&sampler->set_ns);
    }
}

uint64_t sampler__longest_period_ns(const struct sampler *sampler)
{
    return sampler->longest_ns;
}

int sampler__open_on_self(const struct kernel *kernel, uint64_t period_ns)
{
    struct perf_event_attr attributes = clock_event(period_ns);
    int fd = perf__open(&attributes, 0, -1);

    if (fd >= 0)
        ioctl(fd, PERF_EVENT_IOC_SET_BPF, kernel->tick_program);
    return fd;
}
