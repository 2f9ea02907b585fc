/* Cancels a thread while it is inside ddot_, which has no cancellation point. */
#include "steps.h"

#include <csignal>
#include <cstdio>
#include <memory>
#include <pthread.h>

extern "C" double ddot_(const int *length, const double *x, const int *x_stride, const double *y,
                        const int *y_stride);

/* The fault on a null vector says that the thread is inside the routine. */
static void cancel_now(int /*signal*/)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
    pthread_cancel(pthread_self());
}

static void *call_with_destructor(void *counter)
{
    const std::shared_ptr<int> guard(static_cast<int *>(counter), [](int *count) { ++*count; });
    const int one = 1;

    ddot_(&one, nullptr, &one, nullptr, &one);
    return nullptr;
}

STEP(cancel)
{
    int destroyed = 0;

    std::signal(SIGSEGV, cancel_now);
    for (int i = number(argument); i > 0; i--) {
        pthread_t thread;

        require(pthread_create(&thread, nullptr, call_with_destructor, &destroyed) == 0, "thread");
        pthread_join(thread, nullptr);
    }
    std::printf("destroyed %d\n", destroyed);
}
