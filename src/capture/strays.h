/* Frees the entries of threads whose end went unreported, in a capture that goes on. */
#pragma once

#include "capture/kernel.h"

/* The threads, as a set of serials, that have rows but are gone. The caller owns the result. */
GHashTable *strays__find(const struct kernel *kernel);

/* Call once the feed has been read past the finding, so that those with news have been collected.
 */
void strays__remove(struct kernel *kernel, GHashTable *strays);
