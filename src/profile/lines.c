#include "profile/lines.h"

#include <glib.h>
#include <zlib.h>

#define BLOCK_SIZE (32 << 10)

struct lines {
    gzFile file;
    GString *line;
    size_t max_line;
    uint64_t bytes_left;
    size_t taken, filled; /* of the block */
    char block[BLOCK_SIZE];
};

struct lines *lines__open(const char *path, size_t max_line, uint64_t max_bytes)
{
    gzFile file = gzopen(path, "rbe");

    if (!file)
        return NULL;

    struct lines *lines = g_new(struct lines, 1);
    *lines = (struct lines){
        .file = file, .line = g_string_new(NULL), .max_line = max_line, .bytes_left = max_bytes};
    return lines;
}

void lines__close(struct lines *lines)
{
    gzclose(lines->file);
    g_string_free(lines->line, TRUE);
    g_free(lines);
}

static enum line_status status_at_end(struct lines *lines)
{
    int code;

    gzerror(lines->file, &code);
    switch (code) {
    case Z_OK:
        return lines->line->len ? LINE_READ : LINE_END;
    case Z_BUF_ERROR:
        return LINE_CUT;
    case Z_ERRNO:
        return LINE_FAILED;
    default:
        return LINE_CORRUPT;
    }
}

/* Not gzgets, which cannot tell a zero byte from the end of the line. */
static enum line_status read_line(struct lines *lines)
{
    for (;;) {
        if (lines->taken == lines->filled) {
            int filled = gzread(lines->file, lines->block, BLOCK_SIZE);

            if (filled <= 0)
                return status_at_end(lines);
            lines->taken = 0;
            lines->filled = filled;
        }
        if (!lines->bytes_left)
            return LINE_TOO_LARGE;

        const char *start = lines->block + lines->taken;
        size_t offered = MIN(lines->filled - lines->taken, lines->bytes_left);
        const char *newline = memchr(start, '\n', offered);
        size_t length = newline ? (size_t)(newline - start) : offered;
        size_t room = lines->max_line - lines->line->len;

        g_string_append_len(lines->line, start, (gssize)MIN(length, room));
        if (length > room)
            return LINE_TOO_LONG;
        lines->taken += length + (newline != NULL);
        lines->bytes_left -= length + (newline != NULL);
        if (newline)
            return LINE_READ;
    }
}

enum line_status lines__next(struct lines *lines, const char **text, size_t *length)
{
    g_string_truncate(lines->line, 0);

    enum line_status status = read_line(lines);
    *text = lines->line->str;
    *length = lines->line->len;
    return status;
}
