#include "capture/sampler.h"

#include "base/clock.h"
#include "capture/policy.h"
#include "procs/perf.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Not a round number, so that it does not keep step with the program's own timers. */
#define SHORTEST_PERIOD_NS (SECOND / 199)

/* The rate is set once a second, or at once after this many. */
#define FLOOD_OF_SAMPLES 500

struct sampler {
    GArray *fds;
    uint64_t floor_ns, period_ns, longest_ns;
    uint64_t started_ns, adapted_ns, samples;
};

static struct perf_event_attr clock_event(uint64_t period_ns)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = period_ns,
        .exclude_idle = 1,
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
    uint64_t period_ns = MAX(SHORTEST_PERIOD_NS, affordable_ns);
    struct perf_event_attr attributes = clock_event(period_ns);

    attributes.disabled = 1;
    GArray *fds = perf__open_everywhere(&attributes, "sample the processors", error);
    if (!fds)
        return NULL;

    struct sampler *sampler = g_new(struct sampler, 1);
    *sampler =
        (struct sampler){fds, period_ns, period_ns, period_ns, clock__now(), clock__now(), 0};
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

void sampler__run(struct sampler *sampler, bool running)
{
    tell_all(sampler, running ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void sampler__adapt(struct sampler *sampler, uint64_t samples)
{
    uint64_t now = clock__now();

    if (now < sampler->adapted_ns + SECOND && samples < sampler->samples + FLOOD_OF_SAMPLES)
        return;

    double busy_cores =
        (double)(samples - sampler->samples) * sampler->period_ns / (now - sampler->adapted_ns);
    uint64_t period_ns = policy__sample_period(busy_cores, now - sampler->started_ns);

    sampler->adapted_ns = now;
    sampler->samples = samples;
    period_ns = MAX(period_ns, sampler->floor_ns);
    if (period_ns > sampler->period_ns * 0.8 && period_ns < sampler->period_ns * 1.25)
        return;
    sampler->period_ns = period_ns;
    sampler->longest_ns = MAX(sampler->longest_ns, period_ns);
    tell_all(sampler, PERF_EVENT_IOC_PERIOD, (uintptr_t)&period_ns);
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
