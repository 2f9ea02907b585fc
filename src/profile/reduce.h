/* Ways to keep a profile small that grows for days. Totals stay the same. */
#pragma once

#include "profile/profile.h"

/* Adds to `process` what an earlier capture saw of it, and frees `earlier`. Their indices and
 * times must be those of one profile. */
void process__continue(struct process *process, struct process *earlier);

/* Gives up the sizes, call sites and partners that tell the process's details apart. */
void process__coarsen(struct process *process);
