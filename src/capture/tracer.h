/* Moves the trace from its ring into the records of processes. */
#pragma once

#include "capture/scope.h"

#define DEFAULT_TRACE_MIB 64

struct tracer;

/* NULL means an error. The other functions take NULL for a capture that has no trace. */
struct tracer *tracer__new(struct scope *scope, uint32_t limit_mib, GError **error);
void tracer__free(struct tracer *tracer);

/* It gives an edge when the ring is filling. */
int tracer__fd(const struct tracer *tracer);

/* Reads for a millisecond or so. Returns whether there is more. */
bool tracer__read_some(struct tracer *tracer);

/* Reads all that is in the ring now. */
void tracer__drain(struct tracer *tracer);

/* Takes the losses that a thread had not told of when it ended. */
void tracer__collect_thread(struct tracer *tracer, const struct harvest *harvest);

/* The process is about to go. */
void tracer__forget(struct tracer *tracer, int pid);

/* Adds the notes on what is missing. */
void tracer__finish(struct tracer *tracer);
