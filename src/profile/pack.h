/* A small form for tallies and details, so that the profiles of a whole cluster fit in memory. */
#pragma once

#include "profile/profile.h"

/* Makes the process read-only, and its threads' `tallies` NULL. It can still be reported, saved,
 * merged, copied and freed; a copy is not packed. */
void process__pack(struct process *process);

/* How reports read a process, packed or not: struct tally, and the structs of that kind. The caller
 * releases each array with g_array_unref, and does not change it. */
GArray *thread__tallies(const struct thread *thread);
GArray *process__list_details(const struct process *process, enum detail kind);

/* For this folder. The caller owns each result; NULL stands for no entries. */
uint8_t *packed__new(const void *entries, size_t size, uint32_t count);
GArray *packed__open(const uint8_t *packed, size_t size);
