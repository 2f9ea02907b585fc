/* Functions and source lines of places in a program's files. The files are opened with the
 * invoker's rights, which the caller must have assumed. */
#pragma once

#include "procs/invoker.h"
#include "sites/positions.h"

#include <stdint.h>

/* Each of `offsets` (uint64_t) that something is known of -> its struct position. The caller owns
 * the table, whose keys are made with GSIZE_TO_POINTER. */
GHashTable *sources__at(const struct invoker *invoker, const char *path, const GArray *offsets);

/* Where the function starts, as "solve.c:12", owned by the caller. NULL if that is not known, or if
 * the file has several functions of that name. */
char *sources__of_function(const struct invoker *invoker, const char *path, const char *name);

/* The line's text without its indentation, owned by the caller; NULL if it cannot be read. */
char *sources__line(const char *path, unsigned line);
