/* The last steps of a process's record, or of a copy of it, on its way into the profile. */
#pragma once

#include "capture/scope.h"

/* Adds what the process has missed and cost up to `end_ns`. */
void records__complete(const struct scope *scope, const struct tracked *process,
                       const struct process_state *state, struct process *record, uint64_t end_ns);

/* Completes the process's own record and hands it to the collector. */
void records__close(struct scope *scope, struct tracked *process, const struct process_state *state,
                    uint64_t end_ns);
