/* The library that commands load through LD_AUDIT. */
#pragma once

#include "base/error.h"

/* Auditing slows every call through the PLT before glibc 2.35, and can crash a process. */
bool hook__is_safe(void);

/* Puts the library where it outlives us, since a process that cannot load it complains on its
 * standard error. The caller owns the path; NULL means an error. */
char *hook__install(GError **error);
