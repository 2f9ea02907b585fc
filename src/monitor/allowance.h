/* How many new files a user may cause with job ids that no scheduler vouches for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Enough for an array of two-minute tasks on each of 240 cores. */
#define ALLOWANCE_AT_ONCE 600
#define ALLOWANCE_PER_SECOND 2

struct allowance;

struct allowance *allowance__new(void);
void allowance__free(struct allowance *allowance);

/* Whether the user may have one more, which then counts. */
bool allowance__take(struct allowance *allowance, uid_t uid, uint64_t now_ns);
