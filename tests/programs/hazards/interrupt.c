/* Leaves ddot_ by siglongjmp from a signal handler, as R does at an interrupt. Nothing in the
 * program gives that away, so the routine has a uretprobe where the kernel has sessions. */
#include "steps.h"

#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

static sigjmp_buf landing;

static void jump_out(int signal_number)
{
    siglongjmp(landing, signal_number);
}

static void call_and_recover(void)
{
    double (*dot)(const int *, void *, const int *, void *, const int *) = find_symbol("ddot_");
    const int one = 1;

    if (sigsetjmp(landing, 1) == 0)
        dot(&one, NULL, &one, NULL, &one);
}

STEP(interrupt)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = jump_out}, NULL);
    for (int i = number(argument); i > 0; i--)
        call_and_recover();
    signal(SIGSEGV, SIG_DFL);
    printf("%s interrupts\n", argument);
}
