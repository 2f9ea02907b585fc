/* Reads a file line by line, through gzip if it is compressed, within limits. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum line_status {
    LINE_READ,
    LINE_END,       /* the file ended as it should */
    LINE_CUT,       /* the compressed stream broke off */
    LINE_CORRUPT,   /* it cannot be decompressed, or fails its checksum */
    LINE_TOO_LONG,  /* the line is past its limit */
    LINE_TOO_LARGE, /* the file is past its limit */
    LINE_FAILED,    /* see errno */
};

/* The caller owns the result. NULL means an error, in errno. */
struct lines *lines__open(const char *path, size_t max_line, uint64_t max_bytes);
void lines__close(struct lines *lines);

/* The text belongs to `lines` and holds until the next call. Whatever the status, it is as much of
 * the line as was read, without the newline. */
enum line_status lines__next(struct lines *lines, const char **text, size_t *length);
