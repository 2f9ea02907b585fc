/* Arithmetic on what processes have done. Threads come, go and change their role between snapshots,
 * so here a process has all its work in one thread. */
#pragma once

#include "profile/profile.h"

/* An empty process with the labels of another. The caller owns it. */
struct process *effort__new(const struct process *labels);

/* Adds `part`, whose indices are those of `from`, to `sum`, whose indices are those of `to`. */
void effort__add(struct process *sum, struct profile *to, const struct process *part,
                 const struct profile *from);

/* What was done and missed between two states of a process. The caller owns it. */
struct process *effort__between(struct process *before, struct process *now);

/* struct tally; the array belongs to the process. */
GArray *effort__tallies(const struct process *process);
