/* Names the code at return addresses. Debug information may be huge or damaged, so a child process
 * reads it, at low priority, without privileges, and with limits on its memory and time. */
#pragma once

#include "sites/positions.h"

struct lookup;

/* The child is this program anew, so `main` must begin with this. There it never returns. */
void lookup__serve_if_child(int count, char **arguments);

/* `offsets` (uint64_t) are in the file at `fd`, which like them may go once this has returned.
 * `path` and `root` are as for binary__open. `memory` is what the child may allocate for DWARF;
 * with 0 it reads only symbols. NULL if there can be no child. */
struct lookup *lookup__start(int fd, const char *path, const char *root, const GArray *offsets,
                             size_t memory);

/* False if the child still runs and `may_wait` is not set. Else passes what it found to `take`,
 * which owns it. An offset may come twice, the second time with more. */
bool lookup__finish(struct lookup *lookup, bool may_wait,
                    void (*take)(void *context, uint64_t offset, struct position *position),
                    void *context);

/* Ends the child, if it still runs. */
void lookup__free(struct lookup *lookup);
