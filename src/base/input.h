/* Files that users name, which may be pipes or devices: they have no size to ask for, or no end. */
#pragma once

#include <glib.h>

/* The first `limit` bytes and one more, so that a longer result means that the file is too large.
 * The caller owns it; NULL means an error, in errno. */
GString *input__read(const char *path, size_t limit);
