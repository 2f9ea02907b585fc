#include "profile/lines.h"

#include <glib.h>
#include <zlib.h>

struct lines {
    gzFile file;
    GString *line;
    size_t max_line;
    uint64_t bytes_left;
};

struct lines *lines__open(const char *path, size_t max_line, uint64_t max_bytes)
{
    gzFile file = gzopen(path, "rbe");

    if (!file)
        return NULL;

    struct lines *lines = g_new(struct lines, 1);
    *lines = (struct lines){file, g_string_new(NULL), max_line, max_bytes};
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
        int byte = gzgetc(lines->file);

        if (byte < 0)
            return status_at_end(lines);
        if (!lines->bytes_left)
            return LINE_TOO_LARGE;
        lines->bytes_left--;
        if (byte == '\n')
            return LINE_READ;
        if (lines->line->len == lines->max_line)
            return LINE_TOO_LONG;
        g_string_append_c(lines->line, (char)byte);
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
