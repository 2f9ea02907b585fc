/* Reports as strings. */
#pragma once

#include "report/report.h"

/* The caller owns the result. */
static inline char *print_with(const struct profile *profile, const char *format, int width,
                               bool all)
{
    struct report_options options = {report__format(format, NULL), width, all, NULL};
    g_autofree char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    bool written = report__write(profile, &options, out, NULL);

    fclose(out);
    g_assert(written);
    return g_strndup(text, length);
}

static inline char *print(const struct profile *profile, const char *format)
{
    return print_with(profile, format, 80, false);
}

static inline const char *without_prefix(const char *name)
{
    return g_str_has_prefix(name, "cblas_") ? name + strlen("cblas_") : name;
}

static inline char *print_diff(const struct profile *first, const struct profile *second,
                               const char *format, int width)
{
    struct report_options options = {report__format(format, NULL), width, false, NULL};
    g_autofree char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    bool written = report__compare(first, second, without_prefix, &options, out, NULL);

    fclose(out);
    g_assert(written);
    return g_strndup(text, length);
}

/* The columns of the widest line, or -1 if the text is not UTF-8 or could steer a terminal. */
static inline int widest_line(const char *text)
{
    int widest = 0, column = 0;

    if (!g_utf8_validate(text, -1, NULL))
        return -1;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);

        if (character == '\n')
            column = 0;
        else if (g_unichar_iscntrl(character) || g_unichar_type(character) == G_UNICODE_FORMAT)
            return -1;
        else if (!g_unichar_iszerowidth(character))
            column += 1 + g_unichar_iswide(character);
        widest = MAX(widest, column);
    }
    return widest;
}
