/* What one user's processes have done in one job on this node. Its size does not grow with their
 * number. Times are nanoseconds since the epoch. */
#pragma once

#include "profile/losses.h"

struct job;

/* `epoch_ns` is when the capture began, from which its processes count their times. */
struct job *job__new(const char *id, uint64_t epoch_ns);
void job__free(struct job *job);

/* For each snapshot: job__begin, job__add for each of the job's processes in it, and job__end,
 * which tells whether the job has done any work or has ended since the snapshot before. */
void job__begin(struct job *job);
void job__add(struct job *job, const struct process *process, const struct profile *from);
bool job__end(struct job *job, bool goes_on);

/* Whole processes of it may have gone unseen in that time. The longest such loss counts. */
void job__miss(struct job *job, struct loss loss);

bool job__has_ended(const struct job *job);

/* Takes in what job__profile gave for it at an earlier time. Needs a process to have been added. */
void job__resume(struct job *job, const struct profile *earlier, uint64_t until_ns);

/* A profile of one run, from the start of the first process to `until_ns`, when the last was last
 * seen. It holds nothing about other jobs. The caller owns it. */
struct profile *job__profile(const struct job *job, uint64_t *until_ns);
