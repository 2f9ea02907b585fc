#include "monitor/worker.h"

#include "base/clock.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>

struct worker {
    void (*task)(void *context);
    void *context;
    pthread_t thread;
    sem_t asked;
    atomic_bool stopping;
    _Atomic uint64_t successes, failures;
    char *last_failure;
};

static void *work(void *argument)
{
    struct worker *worker = argument;

    for (bool last = false; !last;) {
        sem_wait(&worker->asked);
        while (!sem_trywait(&worker->asked))
            continue;
        last = worker->stopping;
        worker->task(worker->context);
    }
    return NULL;
}

struct worker *worker__start(const char *name, void (*task)(void *context), void *context,
                             GError **error)
{
    struct worker *worker = g_new0(struct worker, 1);
    sigset_t all, before;

    worker->task = task;
    worker->context = context;
    sem_init(&worker->asked, 0, 0);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);

    int cause = pthread_create(&worker->thread, NULL, work, worker);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (cause) {
        error__fail(error, "cannot start a thread: %s; raise the limit on tasks",
                    g_strerror(cause));
        g_free(worker);
        return NULL;
    }
    pthread_setname_np(worker->thread, name);
    return worker;
}

void worker__wake(struct worker *worker)
{
    sem_post(&worker->asked);
}

void worker__succeed(struct worker *worker)
{
    worker->successes++;
}

void worker__fail(struct worker *worker, GError *error)
{
    worker->failures++;
    if (g_strcmp0(worker->last_failure, error->message))
        error__print("%s", error->message);
    g_free(worker->last_failure);
    worker->last_failure = g_strdup(error->message);
    g_error_free(error);
}

uint64_t worker__failures(const struct worker *worker)
{
    return worker->failures;
}

bool worker__stop(struct worker *worker, uint64_t patience_ns)
{
    worker->stopping = true;
    worker__wake(worker);
    for (;;) {
        uint64_t successes = worker->successes,
                 until_ns = clock__read(CLOCK_REALTIME) + patience_ns;
        struct timespec until = {(time_t)(until_ns / SECOND), (long)(until_ns % SECOND)};

        if (!pthread_timedjoin_np(worker->thread, NULL, &until))
            break;
        if (worker->successes == successes)
            return false;
    }
    sem_destroy(&worker->asked);
    g_free(worker->last_failure);
    g_free(worker);
    return true;
}
