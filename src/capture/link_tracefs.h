/* Links for kernels without multi-uprobe links: one tracefs event with many probes appended, and a
 * perf event that arms it. A definition without its perf event does nothing. */
#pragma once

#include "capture/link_request.h"

bool link_tracefs__is_available(void);

/* Removes the definitions that killed runs have left. */
void link_tracefs__sweep(void);

/* Returns a descriptor or a negative errno. `number` names the event, and `cookie_map` is filled
 * so that the program finds its cookies. */
int link_tracefs__create(int program, int cookie_map, uint32_t number,
                         const struct link_request *request, uint64_t *event_id);

/* Undoes the rest, once the descriptor is closed. */
void link_tracefs__remove(int cookie_map, uint32_t number, uint64_t event_id,
                          const uint64_t *offsets, uint32_t count);
