/* The rank and job of a process, as launchers and schedulers put them in its environment and
 * its cgroups. */
#pragma once

#include <stdint.h>

/* -1 if there is none. */
int labels__rank(char **environment);

/* The caller owns the result; NULL if there is none. */
char *labels__job(char **environment);

/* The same from a cgroup's path. `owner` gets the job's uid, or -1 if the path does not tell. */
char *labels__job_of_cgroup(const char *path, int64_t *owner);
