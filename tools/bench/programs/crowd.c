/* crowd stay COUNT    forks that many processes, which call some routines five times a second
 * crowd come RATE     starts that many programs a second, which call them once. Every other one is
 *                     in a Slurm job that lasts ten seconds.
 *
 * Both go on until they are killed. */
#include "bench.h"

#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define ORDER 8
#define PAUSE_US 200000
#define JOB_SECONDS 10

void daxpy_(const int *n, const double *alpha, const double *x, const int *incx, double *y,
            const int *incy);
void dgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc);
void dpotrf_(const char *uplo, const int *n, double *a, const int *lda, int *info);

static void work(void)
{
    static double a[ORDER * ORDER], c[ORDER * ORDER];
    const int n = ORDER, one = 1;
    const double alpha = 1, beta = 0;
    int info;

    for (int i = 0; i < ORDER; i++)
        a[i * ORDER + i] = 2;
    dgemm_("N", "T", &n, &n, &n, &alpha, a, &n, a, &n, &beta, c, &n);
    dpotrf_("L", &n, c, &n, &info);
    daxpy_(&n, &alpha, a, &one, c, &one);
    ddot_(&n, a, &one, c, &one);
}

static _Noreturn void stay(int count)
{
    while (--count > 0 && fork() > 0)
        continue;
    for (;;) {
        work();
        usleep(PAUSE_US);
    }
}

static _Noreturn void come(char *program, double rate)
{
    double began = seconds_on(CLOCK_MONOTONIC);

    signal(SIGCHLD, SIG_IGN);
    for (long started = 0;; started++) {
        double wait = began + (double)started / rate - seconds_on(CLOCK_MONOTONIC);
        char job[64];
        pid_t pid;

        if (wait > 0)
            usleep((useconds_t)(wait * 1e6));
        snprintf(job, sizeof(job), "SLURM_JOB_ID=%ld",
                 started % 2 ? 1000 + (long)((double)started / rate) / JOB_SECONDS : 999);
        if (posix_spawn(&pid, program, NULL, NULL, (char *[]){program, NULL},
                        (char *[]){job, "OPENBLAS_NUM_THREADS=1", NULL}))
            errx(1, "cannot start %s", program);
    }
}

int main(int argc, char **argv)
{
    if (argc == 3 && !strcmp(argv[1], "stay"))
        stay((int)positive(argv[2]));
    if (argc == 3)
        come(argv[0], positive(argv[2]));
    work();
    usleep(PAUSE_US);
    return 0;
}
