/* Finds the function, file and line of return addresses, away from the loader's thread. */
#pragma once

#include "capture/catalog.h"

struct resolver *resolver__new(void);
void resolver__free(struct resolver *resolver);

/* Notes a return address in a file that thread `tid` maps. The file is kept open until it has been
 * read, whatever becomes of `file`. False if there is no room for another. */
bool resolver__ask(struct resolver *resolver, const struct file *file, uint64_t offset, int tid);

/* As callers__resolve. */
void resolver__fill(struct resolver *resolver, struct profile *profile, bool may_wait);

/* Starts and ends lookups, without waiting for any. */
void resolver__advance(struct resolver *resolver);
