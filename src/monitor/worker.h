/* A thread that does one task whenever it is asked to, and that nobody has to wait for. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct worker;

/* It has the priority that the caller has now, and takes no signals. NULL means an error. */
struct worker *worker__start(const char *name, void (*task)(void *context), void *context,
                             GError **error);

/* The task will begin once more. It takes no lock. */
void worker__wake(struct worker *worker);

/* The task calls these to show that it is getting on. A failure is printed unless the last one was
 * the same, and `error` is freed. */
void worker__succeed(struct worker *worker);
void worker__fail(struct worker *worker, GError *error);
uint64_t worker__failures(const struct worker *worker);

/* Has the task done a last time, and frees the worker. If the task shows no progress for
 * `patience_ns`, it returns false instead, and the task's context must never be freed. */
bool worker__stop(struct worker *worker, uint64_t patience_ns);
