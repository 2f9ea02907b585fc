#include "work.h"

#include "support.h"

static inline __attribute__((always_inline)) double spin(double seconds)
{
    double start = now(), elapsed;

    do
        elapsed = now() - start;
    while (elapsed < seconds);
    return elapsed;
}

double work_spin(double seconds)
{
    return spin(seconds);
}

double dasum_(double seconds)
{
    return spin(seconds);
}

double work_outer(double own_seconds, double callee_seconds, double *callees)
{
    double start = now();

    spin(own_seconds);
    *callees += work_spin(callee_seconds);
    *callees += work_spin(callee_seconds);
    return now() - start;
}

double work_recurse(int depth, double seconds)
{
    /* A call through this pointer cannot be turned into a loop. */
    double (*volatile again)(int, double) = work_recurse;
    double start = now();

    spin(seconds);
    if (depth > 1)
        again(depth - 1, seconds);
    return now() - start;
}

double work_tail(double seconds)
{
    return work_spin(seconds);
}

long work_add(long a, long b)
{
    return a + b;
}

void work_hold(const char *path)
{
    write_pid("holding");
    await(path);
}
