#include "report/width.h"

#include <glib.h>

static int width_of_character(const char *text)
{
    gunichar character = g_utf8_get_char(text);

    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

int width__of(const char *text)
{
    int width = 0;

    for (; *text; text = g_utf8_next_char(text))
        width += width_of_character(text);
    return width;
}

const char *width__fit(const char *text, int width)
{
    while (*text && (width -= width_of_character(text)) >= 0)
        text = g_utf8_next_char(text);
    return text;
}
