/* Runs commands one at a time, each in a process group of its own, and takes the signals that end
 * a study. While a runner exists, this process has the invoker's rights. */
#pragma once

#include "procs/invoker.h"

#include <sys/resource.h>

/* Any of the functions may be NULL. */
struct observer {
    void (*attach)(void *context, int pid); /* with our own privileges, before the exec */
    void (*tick)(void *context);            /* a few times a second */
    void *context;
};

struct task {
    const char *folder;
    const char *command; /* for /bin/sh, as the invoker */
    /* If set, this program is run with these options, and runs the command in its turn. It keeps
     * our privileges, and gives the command the invoker's. */
    const char *const *profiler_options;
    double timeout_s;
    size_t kept_bytes; /* of the end of the output */
    struct observer observer;
};

enum run_end {
    RUN_SUCCEEDED,
    RUN_FAILED,
    RUN_TIMED_OUT,
    RUN_INTERRUPTED,
};

struct outcome {
    enum run_end end;
    char cause[96]; /* unless it succeeded, as "exited with status 2" */
    double wall_s;
    struct rusage usage;
    char *output; /* both streams; the caller frees it */
    bool is_cut;  /* the start of the output is missing */
};

struct runner;

/* `ticker` ticks during every task. The caller owns the result; NULL means an error. */
struct runner *runner__new(const struct invoker *invoker, struct observer ticker, GError **error);
void runner__free(struct runner *runner);

/* Ends all that the task leaves running. Ctrl-Z stops the task with us; it then has no true time,
 * so it is run again unless observed. */
struct outcome runner__run(struct runner *runner, const struct task *task);

/* Gives up our privileges for good. It runs no more tasks, but still takes the signals. */
void runner__retire(struct runner *runner);

/* The signal that has asked us to stop, or 0. */
int runner__interruption(struct runner *runner);
