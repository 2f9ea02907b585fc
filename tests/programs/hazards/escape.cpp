#include "escape.h"

#include "steps.h"

#include <csetjmp>
#include <cstdio>
#include <execinfo.h>
#include <pthread.h>
#include <stdexcept>
#include <string>
#include <ucontext.h>

namespace
{

constexpr int pairs = 10;

std::string current_way;
void (*current_call)();
int caught, destroyed, jumped, switched, frames;
std::jmp_buf landing;
ucontext_t contexts[2];
int running_context;

struct witness {
    ~witness()
    {
        destroyed++;
    }
};

void *call_with_witness(void * /*unused*/)
{
    const witness on_the_stack;

    current_call();
    return nullptr;
}

void switch_context()
{
    const int from = running_context;

    running_context = 1 - from;
    switched++;
    swapcontext(&contexts[from], &contexts[1 - from]);
}

/* Both contexts enter the routine, and the first to enter is the first to return. */
void call_in_two_contexts()
{
    static char stack[1 << 18];

    getcontext(&contexts[1]);
    contexts[1].uc_stack = {stack, 0, sizeof(stack)};
    contexts[1].uc_link = &contexts[0];
    makecontext(&contexts[1], current_call, 0);
    running_context = 0;
    current_call();
    switch_context();
}

void call_in_thread()
{
    pthread_t thread;

    require(pthread_create(&thread, nullptr, call_with_witness, nullptr) == 0, "pthread_create");
    pthread_join(thread, nullptr);
}

void call_and_recover()
{
    if (setjmp(landing) != 0) {
        jumped++;
        return;
    }
    try {
        current_call();
    } catch (const std::runtime_error &) {
        caught++;
    }
}

} // namespace

void escape()
{
    void *addresses[64];

    if (current_way == "throw")
        throw std::runtime_error("thrown through the routine");
    if (current_way == "longjmp")
        std::longjmp(landing, 1);
    if (current_way == "exit")
        pthread_exit(nullptr);
    if (current_way == "cancel") {
        pthread_cancel(pthread_self());
        pthread_testcancel();
    }
    if (current_way == "swap")
        switch_context();
    if (current_way == "backtrace")
        frames += backtrace(addresses, 64);
}

void run_rounds(const char *way, void (*call)())
{
    caught = destroyed = jumped = switched = frames = 0;
    current_call = call;
    for (int i = 0; i < pairs; i++) {
        current_way = way;
        if (current_way == "swap") {
            call_in_two_contexts();
            continue;
        }
        if (current_way == "exit" || current_way == "cancel")
            call_in_thread();
        else
            call_and_recover();
        current_way.clear();
        call();
    }
    std::printf("caught %d, destroyed %d, jumped %d, switched %d, frames %d\n", caught, destroyed,
                jumped, switched, frames);
}
