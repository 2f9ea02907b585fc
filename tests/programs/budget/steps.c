/* Runs the steps on its command line, and prints its own account of them as JSON.
 *
 *   long R COUNT     long calls of routine R
 *   tiny R COUNT     tiny calls
 *   paced R COUNT    tiny calls, 30 microseconds apart
 *   spin R MS        tiny calls for that long
 *   hot R            tiny calls until R's probes are gone
 *   heavy R          long calls until R is probed again
 *   beside LONG R    `hot R`, while another thread is in a call of LONG
 *   around LONG R    `hot R`, inside a call of LONG
 *   probed R         fails unless R is probed
 *   children R COUNT forks; each child makes a tiny call now, and another when we end
 *   touch FILE       creates it
 *   await FILE       waits until it exists */
#include "numerics.h"
#include "routines.h"

#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_S 30

static struct routine *hot_routine;
static sem_t entered, released;
static int parent_alive[2] = {-1, -1};

static long number(const char *text)
{
    return strtol(text, NULL, 10);
}

static void step_long(char **words)
{
    for (long i = number(words[1]); i > 0; i--)
        routine__call_long(routine__find(words[0]));
}

static void call_tiny(struct routine *routine, long count)
{
    while (count-- > 0)
        routine__call_tiny(routine);
}

static void step_tiny(char **words)
{
    call_tiny(routine__find(words[0]), number(words[1]));
}

static void step_paced(char **words)
{
    for (long i = number(words[1]); i > 0; i--) {
        routine__call_tiny(routine__find(words[0]));
        for (double end = now() + 30e-6; now() < end;)
            continue;
    }
}

static void step_spin(char **words)
{
    for (double end = now() + (double)number(words[1]) / 1000; now() < end;)
        call_tiny(routine__find(words[0]), 1000);
}

static void step_probed(char **words)
{
    if (!routine__is_probed(routine__find(words[0])))
        errx(1, "%s is not probed", words[0]);
}

/* The last calls are made with the probes gone, so that some are certainly missed. */
static void run_hot(void)
{
    double deadline = now() + PATIENCE_S;

    if (!routine__is_probed(hot_routine))
        errx(1, "the hot routine was not probed to begin with");
    while (routine__is_probed(hot_routine)) {
        if (now() > deadline)
            errx(1, "the hot routine's probes were never removed");
        call_tiny(hot_routine, 2000);
    }
    call_tiny(hot_routine, 2000);
}

static void step_hot(char **words)
{
    hot_routine = routine__find(words[0]);
    run_hot();
}

static void step_heavy(char **words)
{
    struct routine *routine = routine__find(words[0]);

    for (double deadline = now() + PATIENCE_S; !routine__is_probed(routine);) {
        if (now() > deadline)
            errx(1, "%s was never probed again", words[0]);
        routine__call_long(routine);
    }
}

static void wait_for_release(void)
{
    sem_post(&entered);
    while (sem_wait(&released))
        continue;
}

static void *call_and_wait(void *routine)
{
    routine__call_paused(routine, wait_for_release);
    return NULL;
}

static void step_beside(char **words)
{
    pthread_t thread;

    sem_init(&entered, 0, 0);
    sem_init(&released, 0, 0);
    if (pthread_create(&thread, NULL, call_and_wait, routine__find(words[0])))
        errx(1, "cannot start a thread");
    while (sem_wait(&entered))
        continue;
    step_hot(words + 1);
    sem_post(&released);
    pthread_join(thread, NULL);
}

static void step_around(char **words)
{
    hot_routine = routine__find(words[1]);
    routine__call_paused(routine__find(words[0]), run_hot);
}

static void run_child(struct routine *routine, int ready)
{
    char byte = 0;

    close(parent_alive[1]);
    routine__call_tiny(routine);
    if (write(ready, &byte, 1) != 1 || read(parent_alive[0], &byte, 1) != 0)
        _exit(1);
    routine__call_tiny(routine);
    _exit(0);
}

static void step_children(char **words)
{
    int ready[2];
    char byte;

    if (pipe(ready) || pipe(parent_alive))
        err(1, "pipe");
    for (long i = number(words[1]); i > 0; i--) {
        pid_t child = fork();

        if (child == 0)
            run_child(routine__find(words[0]), ready[1]);
        if (child < 0 || read(ready[0], &byte, 1) != 1)
            err(1, "cannot start a child");
    }
}

static void end_children(void)
{
    int status;

    close(parent_alive[1]);
    while (wait(&status) > 0)
        if (status)
            errx(1, "a child ended with status %d", status);
}

static void step_touch(char **words)
{
    if (close(creat(words[0], 0644)))
        err(1, "%s", words[0]);
}

static void step_await(char **words)
{
    for (double deadline = now() + 2 * PATIENCE_S; access(words[0], F_OK); usleep(2000))
        if (now() > deadline)
            errx(1, "%s never appeared", words[0]);
}

static const struct step {
    const char *name;
    int words;
    void (*run)(char **words);
} steps[] = {
    {"long", 2, step_long},
    {"tiny", 2, step_tiny},
    {"paced", 2, step_paced},
    {"spin", 2, step_spin},
    {"hot", 1, step_hot},
    {"heavy", 1, step_heavy},
    {"beside", 2, step_beside},
    {"around", 2, step_around},
    {"probed", 1, step_probed},
    {"children", 2, step_children},
    {"touch", 1, step_touch},
    {"await", 1, step_await},
    {0},
};

int main(int argc, char **argv)
{
    double start = now();

    for (int i = 1; i < argc;) {
        const struct step *step = steps;

        while (step->name && strcmp(step->name, argv[i]) != 0)
            step++;
        if (!step->name || i + step->words >= argc)
            errx(2, "bad step at %s", argv[i]);
        step->run(argv + i + 1);
        i += 1 + step->words;
    }
    end_children();
    printf("{");
    routines__print();
    printf("\"pid\": %d, \"wall_s\": %.6f}\n", getpid(), now() - start);
    return 0;
}
