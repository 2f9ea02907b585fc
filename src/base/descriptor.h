/* The whole content of an open file. */
#pragma once

#include <glib.h>

/* Writes all of it, however long that takes. Returns 0 or a negative errno. */
int descriptor__write(int fd, const void *bytes, size_t size);

/* For a file in memory that nobody changes. The caller owns the result; NULL means an error. */
GBytes *descriptor__map(int fd);
