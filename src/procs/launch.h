/* Starts a command in two steps, so that its probes can be placed in between. */
#pragma once

#include "procs/invoker.h"

struct launch {
    int pid;
    int channel;
};

/* Forks a child that waits. Call it before anything changes that a child inherits: signals, limits,
 * scheduling. The child ends without running the command if we do. */
bool launch__prepare(struct launch *launch, char **command, char **environment,
                     const struct invoker *invoker, GError **error);

/* Lets the child run the command. False if it could not: the child has then said why, and exits
 * with 126 or 127. */
bool launch__start(struct launch *launch);

void launch__cancel(struct launch *launch);

/* Whether the command has ended; `status` is then what a shell would give. */
bool launch__reap(const struct launch *launch, int *status);

/* The paths of the executable files that the command's words name, those inside a quoted shell
 * command included, the command's own first. The caller owns the array and its strings. */
GPtrArray *launch__programs(char **command, char **environment);

/* The paths of the libraries that the dynamic loader would give `program`; owned likewise. */
GPtrArray *launch__libraries(const char *program, char **environment,
                             const struct invoker *invoker);
