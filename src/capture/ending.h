/* The end of a capture: the last figures leave the maps. */
#pragma once

#include "capture/scope.h"

/* A call that was left unseen, as by longjmp, must not pass for one in progress. This checks the
 * open calls against the threads' stacks, so it has to be called just before recording ends. The
 * caller owns the result. */
GHashTable *ending__find_left_calls(const struct scope *scope);

/* Sets FRAME_LEFT on those in a copy of a thread's state. */
void ending__mark_left_calls(GHashTable *left_calls, struct thread_state *thread);

/* Call once no probe can fire any more. */
void ending__collect(struct scope *scope, GHashTable *left_calls, uint64_t end_ns);
