/* Four threads on one processor, or one. The times are summed over them. A second
 * argument gives each thread's processor time. */
#include "proof.h"

#include <pthread.h>
#include <sched.h>

enum {
    ORDER = 100,
    MOST_THREADS = 4
};

static double work_s = 0.2;

static void *work(void *watch)
{
    double *a = new_matrix(ORDER, ORDER), *c = new_matrix(ORDER, ORDER);

    while (read_clock(CLOCK_THREAD_CPUTIME_ID) < work_s)
        MULTIPLY(dgemm_, ORDER, ORDER, a, a, c);
    ((struct watch *)watch)->cpu_s = read_clock(CLOCK_THREAD_CPUTIME_ID);
    ((struct watch *)watch)->wall_s += read_clock(CLOCK_MONOTONIC);
    return NULL;
}

int main(int count, char **arguments)
{
    int threads = has_fault(count, arguments) ? MOST_THREADS : 1;
    struct watch watches[MOST_THREADS], sum = {0};
    pthread_t ids[MOST_THREADS];
    cpu_set_t one;

    if (count > 2)
        work_s = strtod(arguments[2], NULL);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    if (sched_setaffinity(0, sizeof(one), &one))
        return 1;
    for (int i = 0; i < threads; i++) {
        watches[i].wall_s = -read_clock(CLOCK_MONOTONIC);
        if (pthread_create(&ids[i], NULL, work, &watches[i]))
            return 1;
    }
    for (int i = 0; i < threads; i++) {
        pthread_join(ids[i], NULL);
        sum = (struct watch){sum.wall_s + watches[i].wall_s, sum.cpu_s + watches[i].cpu_s};
    }
    return show(sum);
}
