/* Open files. */
#pragma once

#include <glib.h>

/* A path by which this process reaches the file anew. The caller owns it. */
char *descriptor__path(int fd);

/* Opens `path` for reading only if it is a regular file, so a FIFO or device is never opened.
 * Returns a descriptor or a negative errno. */
int descriptor__open_regular(const char *path);

/* Writes all of it, however long that takes. Returns 0 or a negative errno. */
int descriptor__write(int fd, const void *bytes, size_t size);

/* For a file in memory that nobody changes. The caller owns the result; NULL means an error. */
GBytes *descriptor__map(int fd);
