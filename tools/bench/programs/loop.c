/* loop threads|processes WORKERS HOT CALL_NS SECONDS
 *
 * Each worker spends half of its time in calls of ddot_. Those of the first HOT workers last
 * CALL_NS, and those of the others a millisecond. */
#include "bench.h"
#include "meter.h"
#include "timers.h"
#include "workers.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define COLD_CALL_NS 1e6

void metered_ddot(struct meter *meter) __asm__("ddot_");

struct span {
    double wall_s, useful_s;
    double cpu_s; /* in the end, without the system's timer interrupts */
};

struct result {
    struct span whole, late;
    uint64_t middle; /* where the late span begins */
    long calls;
    struct meter meter;
};

static double ticks_per_s, call_ns, run_s;
static uint64_t longest_step;
static int hot_workers;

/* Tries again if anything came between the two readings. */
static uint64_t read_both_clocks(double *seconds)
{
    for (;;) {
        *seconds = seconds_on(CLOCK_MONOTONIC);

        uint64_t tick = __rdtsc();

        if (seconds_on(CLOCK_MONOTONIC) - *seconds < 2e-6)
            return tick;
    }
}

static void calibrate(void)
{
    double reading = INFINITY, start_s, end_s;
    uint64_t start = read_both_clocks(&start_s);

    for (int attempt = 0; attempt < 100; attempt++) {
        uint64_t before = __rdtsc(), after = before;

        for (int i = 0; i < 100; i++)
            after = __rdtsc();
        reading = fmin(reading, (double)(after - before) / 100);
    }
    usleep(20000);

    uint64_t end = read_both_clocks(&end_s);

    ticks_per_s = (double)(end - start) / (end_s - start_s);
    longest_step = (uint64_t)fmax(4 * reading, 50e-9 * ticks_per_s);
}

static struct span work_until(uint64_t end, struct meter *meter, long *calls)
{
    double cpu_s = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    uint64_t start = meter->last = __rdtsc();
    long count = 0;

    for (meter->useful = 0; meter->last < end; count++) {
        metered_ddot(meter);
        meter__work(meter);
    }
    *calls += count;
    return (struct span){.wall_s = (double)(meter->last - start) / ticks_per_s,
                         .useful_s = (double)meter->useful / ticks_per_s,
                         .cpu_s = seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_s};
}

static void add_span(struct span *sum, const struct span *part)
{
    sum->wall_s += part->wall_s;
    sum->cpu_s += part->cpu_s;
    sum->useful_s += part->useful_s;
}

static void work(int index, void *memory)
{
    struct result *result = memory;
    double length_ns = index < hot_workers ? call_ns : COLD_CALL_NS;
    struct meter *meter = &result->meter;
    uint64_t start = __rdtsc(), half = (uint64_t)(run_s / 2 * ticks_per_s);

    meter->length = (uint64_t)(length_ns * 1e-9 * ticks_per_s);
    meter->longest_step = longest_step;
    meter->shortest_pause = (uint64_t)(SHORTEST_TIMER_S * ticks_per_s);
    result->whole = work_until(start + half, meter, &result->calls);
    result->middle = meter->last;
    result->late = work_until(start + 2 * half, meter, &result->calls);
    add_span(&result->whole, &result->late);
}

static void take_out_timers(struct result *results, int count)
{
    struct timers *timers = timers__new(ticks_per_s);

    for (int i = 0; i < count; i++)
        timers__learn(timers, &results[i].meter);
    for (struct result *result = results; result < results + count; result++) {
        double whole_s = timers__seconds(timers, &result->meter, 0);
        double late_s = timers__seconds(timers, &result->meter, result->middle);

        result->whole.cpu_s -= whole_s;
        result->late.cpu_s -= late_s;
    }
    timers__free(timers);
}

static void print_span(const char *name, const struct span *span)
{
    printf("%s_wall_s %.6f\n", name, span->wall_s);
    printf("%s_cpu_s %.6f\n", name, span->cpu_s);
    printf("%s_useful_s %.6f\n", name, span->useful_s);
}

static void print_results(const struct result *results, int count)
{
    struct span whole = {0}, late = {0};
    uint64_t inside = 0;
    long calls = 0;
    const struct span *worst = &results[0].whole;

    for (const struct result *result = results; result < results + count; result++) {
        add_span(&whole, &result->whole);
        add_span(&late, &result->late);
        inside += result->meter.inside;
        calls += result->calls;
        if (result->whole.cpu_s - result->whole.useful_s > worst->cpu_s - worst->useful_s)
            worst = &result->whole;
    }
    print_span("whole", &whole);
    print_span("late", &late);
    print_span("worst", worst);
    printf("inside_s %.6f\ncalls %ld\n", (double)inside / ticks_per_s, calls);
}

int main(int argc, char **argv)
{
    if (argc != 6)
        errx(2, "usage: loop threads|processes WORKERS HOT CALL_NS SECONDS");

    int workers = (int)positive(argv[2]);

    hot_workers = (int)positive(argv[3]);
    call_ns = positive(argv[4]);
    run_s = positive(argv[5]);
    calibrate();
    printf("began %.6f\n", seconds_on(CLOCK_REALTIME));
    fflush(stdout);

    struct result *results = workers__run(argv[1], workers, work, sizeof(*results));

    printf("ended %.6f\n", seconds_on(CLOCK_REALTIME));
    take_out_timers(results, workers);
    print_results(results, workers);
    return 0;
}
