/* What only this folder does to processes. */
#pragma once

#include "profile/layout.h"

/* A new, empty thread that the process owns, even if it has one of that id. */
struct thread *process__add_thread(struct process *process, int tid);

/* Adds the tallies and the untied time of `part`. Neither is packed. */
void thread__add_times(struct thread *sum, const struct thread *part);

/* Whether the thread's time makes up the run, of which shares are given, or is a worker's. */
bool process__is_worker(const struct process *process, const struct thread *thread);

/* Adds all that `part` holds to a folded entry. */
void process__absorb(struct process *folded, const struct process *part);

/* Adds all the details of `part`, whose indices are those of the same profile. */
void process__add_details(struct process *process, const struct process *part);
void process__copy_details(struct process *empty, const struct process *original);
bool process__has_details(const struct process *process, enum detail kind);
bool process__has_detail(struct process *process, enum detail kind, const void *key);

/* Empties that table. The caller owns its entries. */
void *process__take_details(struct process *process, enum detail kind, unsigned *count);

/* A process that has only that kind of details, summed over all. The caller owns it. */
struct process *profile__sum_details(const struct profile *profile, enum detail kind);

void process__pack_details(struct process *process);
void process__clear_details(struct process *process);
void process__renumber_details(struct process *process, renumber_fn *renumber, void *context);

/* Replaces each index of `from` with that of the same name in `to`, adding those that are new. */
void processes__renumber(struct process *const *processes, guint count, const struct profile *from,
                         struct profile *to);
void run__renumber(struct run *run, const struct profile *from, struct profile *to);
