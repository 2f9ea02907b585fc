/* Which implementation a library is. */
#pragma once

#include "sites/binary.h"

/* "OpenBLAS", "reference", "unknown" and the like; static. `group` is that of most of its routines,
 * or NULL. It goes by the texts in the file, since distributions give them all the same names. */
const char *implementation__find(const struct binary *binary, const char *group);
