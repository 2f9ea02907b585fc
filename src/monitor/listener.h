/* The socket for --listen. */
#pragma once

#include "base/error.h"

/* `address` is HOST:PORT, [HOST]:PORT, or :PORT for every interface. Returns -1 after an error. */
int listener__open(const char *address, GError **error);

/* Where it listens, as HOST:PORT. The caller owns the result. */
char *listener__name(int listener);
