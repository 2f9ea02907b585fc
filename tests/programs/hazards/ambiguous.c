/* Steps whose calls, mappings or signals could be taken for something else. */
#include "steps.h"

#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define SPARE_CODE_BYTES (4 << 20)
#define LOOP_CALLS 50

long loop_then_jump(long turns, long (*next)(void));
void leaves_unseen(void);
void returns_at_once(void);

static jmp_buf escape;
static volatile int sink;

void leaves_unseen(void)
{
    longjmp(escape, 1);
}

void returns_at_once(void)
{
    sink++;
}

/* One call site reaches both, with a long wait in between. */
STEP(pointer)
{
    static void (*volatile const both[])(void) = {leaves_unseen, returns_at_once};

    for (volatile int i = 0; i < 2; i++) {
        if (!setjmp(escape))
            both[i]();
        usleep(200000);
    }
    printf("pointer %d\n", sink);
}

static long one(void)
{
    return 1;
}

STEP(loop)
{
    long sum = 0;

    for (int i = 0; i < LOOP_CALLS; i++)
        sum += loop_then_jump(1, one);
    printf("loop %ld\n", sum);
}

/* Maps a large piece of code, or unmaps it again. */
STEP(code)
{
    static void *code;

    if (code)
        munmap(code, SPARE_CODE_BYTES);
    code = code ? NULL
                : mmap(NULL, SPARE_CODE_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS,
                       -1, 0);
}

static void count_signal(int number)
{
    (void)number;
    sink++;
}

/* Real-time signals queue, so none that comes twice is lost. */
STEP(listen)
{
    signal(SIGRTMIN, count_signal);
}

STEP(heard)
{
    printf("heard %d\n", sink);
}
