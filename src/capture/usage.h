/* What a process had of the machine: processors, memory and libraries. */
#pragma once

#include "capture/kernel.h"
#include "capture/tracked.h"

/* Each sets its record's `usage` and `processors`. */
void usage__of_ended(const struct tracked *process, const struct process_state *state);
void usage__of_running(const struct tracked *process, const struct process_state *state);

/* Adds the libraries with targets that the process has mapped. */
void usage__add_libraries(struct process *record, const struct tracked *process,
                          struct profile *profile);
