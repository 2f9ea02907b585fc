/* Calls the functions of odd_code.S, an IFUNC and a deep recursion. */
#include "steps.h"

#include <stdio.h>

#define CALLS 25

long notrack_first(long (*next)(void));
long chosen(long value);
long descend(long depth);

/* Each call has 5 as its argument. */
STEP(call)
{
    long (*function)(long) = find_symbol(argument);
    unsigned long sum = 0;

    for (int i = 0; i < CALLS; i++)
        sum += function(5);
    printf("%s %lx\n", argument, sum);
}

static long eleven(void)
{
    return 11;
}

STEP(notrack)
{
    long sum = 0;

    for (int i = 0; i < CALLS; i++)
        sum += notrack_first(eleven);
    printf("notrack_first %ld\n", sum);
}

static long doubled(long value)
{
    return 2 * value;
}

static long tripled(long value)
{
    return 3 * value;
}

static volatile int prefers_doubling;

__attribute__((used)) static long (*choose(void))(long)
{
    return prefers_doubling ? doubled : tripled;
}

long chosen(long value) __attribute__((ifunc("choose")));

/* The call goes through a pointer, or the compiler would make it a loop. */
static long (*volatile descend_again)(long) = descend;

long descend(long depth)
{
    if (depth > 1)
        return descend_again(depth - 1) + 1;
    for (double end = seconds_now() + 0.3; seconds_now() < end;)
        continue;
    return 1;
}

STEP(descend)
{
    struct stopwatch start = stopwatch__start();
    long depth = descend_again(number(argument));

    stopwatch__record(start, "descend.seconds");
    printf("depth %ld\n", depth);
}
