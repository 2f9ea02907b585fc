/* The user who typed the command. Under sudo that is not who we are. */
#pragma once

#include "base/error.h"

struct invoker;

/* The caller owns the result; NULL means an error. */
struct invoker *invoker__find(GError **error);
void invoker__free(struct invoker *invoker);

/* The environment in which the command was typed; the invoker's own. It is untrusted, and must
 * never become that of a privileged process. */
char **invoker__environment(const struct invoker *invoker);

/* Between these two, files are opened with the invoker's rights. They end the program if the
 * kernel refuses, since going on as root is never right. */
void invoker__assume(const struct invoker *invoker);
void invoker__resign(const struct invoker *invoker);

/* Gives up our privileges for good. */
void invoker__become(const struct invoker *invoker);

/* What sudo left of an environment (`ours`), laid over what it was given (`typed`). `arguments` is
 * sudo's command line. The caller owns the result. */
char **invoker__merge_environments(char **typed, char **ours, char **arguments);
