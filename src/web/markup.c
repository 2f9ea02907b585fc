#include "web/markup.h"

#include "base/text.h"

#include <string.h>

#define ELLIPSIS "…"

void markup__add(GString *out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *escaped = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);

    g_autofree char *printable = text__printable(escaped);
    g_string_append(out, printable);
}

static char *shorten(const char *text, size_t room)
{
    char *whole = text__printable(text);
    size_t length = strlen(whole), half = (room - strlen(ELLIPSIS)) / 2;

    if (length <= room)
        return whole;

    const char *cut = g_utf8_find_prev_char(whole, whole + half + 1);
    const char *tail = g_utf8_find_next_char(whole + length - half - 1, NULL);
    char *shortened = g_strdup_printf("%.*s" ELLIPSIS "%s", (int)(cut - whole), whole, tail);

    g_free(whole);
    return shortened;
}

struct label label__of(const char *format, ...)
{
    struct label label;
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *shortened = shorten(text, LABEL_LENGTH);
    g_strlcpy(label.text, shortened, sizeof(label.text));
    return label;
}

char *markup__sentence(const char *text)
{
    return shorten(text, SENTENCE_LENGTH);
}
