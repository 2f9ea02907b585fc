#include "workers.h"

#include <err.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    pthread_barrier_t *start;
    void (*work)(int index, void *result);
    char *results;
    size_t size;
} team;

static void *shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        err(1, "mmap");
    return memory;
}

static void *run_worker(void *index)
{
    pthread_barrier_wait(team.start);
    team.work((int)(intptr_t)index, team.results + (intptr_t)index * team.size);
    return NULL;
}

static void run_threads(int count)
{
    pthread_t threads[count];

    for (intptr_t i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, run_worker, (void *)i))
            errx(1, "cannot start a thread");
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void run_processes(int count)
{
    int status;

    for (intptr_t i = 0; i < count; i++) {
        pid_t child = fork();

        if (child < 0)
            err(1, "fork");
        if (child == 0) {
            run_worker((void *)i);
            _exit(0);
        }
    }
    while (wait(&status) > 0)
        if (status)
            errx(1, "a worker ended with status %d", status);
}

void *workers__run(const char *kind, int count, void (*work)(int index, void *result), size_t size)
{
    pthread_barrierattr_t attributes;

    team.start = shared_memory(sizeof(*team.start));
    team.results = shared_memory(count * size);
    team.work = work;
    team.size = size;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(team.start, &attributes, count);
    if (strcmp(kind, "threads") == 0)
        run_threads(count);
    else if (strcmp(kind, "processes") == 0)
        run_processes(count);
    else
        errx(2, "'%s' is neither threads nor processes", kind);
    return team.results;
}
