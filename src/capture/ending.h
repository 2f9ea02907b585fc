/* The end of a capture: the last figures leave the maps. */
#pragma once

#include "capture/scope.h"

/* A call that was left unseen, as by longjmp, must not pass for one in progress. This checks the
 * open calls against the threads' stacks, so it has to be called just before recording ends. The
 * caller owns the result. */
GHashTable *ending__find_left_calls(const struct scope *scope);

/* Call once no probe can fire any more. */
void ending__collect(struct scope *scope, GHashTable *left_calls, uint64_t end_ns);
