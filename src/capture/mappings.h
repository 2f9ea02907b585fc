/* A process's mappings of code become files of the catalog, and requests for probes. */
#pragma once

#include "capture/scope.h"

/* `loading` tells that the mapping has only just been made. */
void mappings__add(struct scope *scope, struct tracked *process, int tid,
                   const struct code_mapping *code, uint64_t time_ns, bool loading);

/* From /proc. `since_ns` is the earliest that a mapping which is news to us can have been made. */
void mappings__read(struct scope *scope, struct tracked *process, uint64_t since_ns);

/* For all the files with targets that it maps now. */
void mappings__want_probes(struct scope *scope, const struct tracked *process);
