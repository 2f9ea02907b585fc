/* For each running process, the most that each of its figures has been. An open call's time can be
 * taken back, and its counter then waits for the figure to catch up. */
#pragma once

#include "profile/profile.h"

enum topic_kind {
    TOPIC_PROGRAM,
    TOPIC_LIBRARY,
    TOPIC_ROUTINE,
    TOPIC_OBSERVED,
    TOPIC_GAP, /* plus an enum gap_reason */
};

/* Names some figures of a process. */
struct topic {
    enum topic_kind kind;
    const char *path, *routine; /* each "" for all */
};

struct accounts *accounts__new(void);
void accounts__free(struct accounts *accounts);

/* It belongs to `accounts`. NULL if the process began and ended since the last snapshot. */
struct account *accounts__open(struct accounts *accounts, const struct process *process,
                               uint64_t now_ns, bool *is_new);
void accounts__close(struct accounts *accounts, struct account *account);

/* Closes those that have not been opened for as long as their series are kept. */
void accounts__expire(struct accounts *accounts, uint64_t now_ns);

/* Replaces each value with what it has gained, up to `most`. Returns whether any has. `account` may
 * be NULL. */
bool account__take_gains(struct account *account, struct topic topic, double *values,
                         unsigned count, double most);
