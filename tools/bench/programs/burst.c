/* burst BUSY_THREADS
 *
 * Calls ddot_ until its breakpoint is gone, while other threads keep the remaining cores busy. */
#include "bench.h"
#include "capture/policy.h"
#include "workers.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define WATCHED_BYTES 64
#define PATIENCE_CALLS 2000000

static atomic_bool done;

static void call_until_detached(void)
{
    const char *code = dlsym(RTLD_NEXT, "ddot_");
    const int one = 1;
    const double unit = 1;
    char armed[WATCHED_BYTES];
    double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    long calls = 0;

    memcpy(armed, code, sizeof(armed));
    for (; memcmp(armed, code, sizeof(armed)) == 0; calls++) {
        if (calls == PATIENCE_CALLS)
            errx(1, "ddot_ was not probed, or was never detached");
        ddot_(&one, &unit, &one, &unit, &one);
    }

    double cpu_s = seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;

    printf("calls %ld\ncpu_s %.6f\n", calls, cpu_s);
    printf("budget_s %.6f\n", ALLOWANCE_NS * 1e-9 + PROBE_SHARE * 0.01 * cpu_s);
}

static void work(int index, void *result)
{
    (void)result;
    if (index == 0) {
        call_until_detached();
        done = true;
    }
    while (!done)
        continue;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: burst BUSY_THREADS");
    workers__run("threads", (int)positive(argv[1]), work, 1);
    return 0;
}
