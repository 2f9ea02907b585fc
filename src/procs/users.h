/* The names of users. A directory service can take seconds to answer, so a thread of its own asks.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Has the name looked up, if that has not been done. It does not wait. */
void users__ask(int64_t uid);

/* Waits for the answers until that time at most. */
void users__wait(uint64_t until_ns);

/* The name, or the number if there is none so far. The caller owns it. */
char *users__name(int64_t uid);

/* The uid that a name or a number stands for; -1 if there is no such user. It may wait long. */
int64_t users__find(const char *text);
