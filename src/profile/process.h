/* What only this folder does to processes. */
#pragma once

#include "profile/profile.h"

/* A new, empty thread that the process owns, even if it has one of that id. */
struct thread *process__add_thread(struct process *process, int tid);

/* Whether the thread's time makes up the run, of which shares are given, or is a worker's. */
bool process__is_worker(const struct process *process, const struct thread *thread);

/* Adds all that `part` holds to a folded entry. */
void process__absorb(struct process *folded, const struct process *part);

/* Replaces each index with the one that the tables hold for it. */
void process__renumber(struct process *process, const uint32_t *libraries,
                       const uint32_t *routines);
