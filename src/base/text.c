#include "base/text.h"

#include <stdbool.h>

char *text__printable(const char *text)
{
    GString *safe = g_string_new(NULL);

    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        bool valid = g_unichar_validate(character);
        const char *next = valid ? g_utf8_next_char(text) : text + 1;
        GUnicodeType type = valid ? g_unichar_type(character) : G_UNICODE_CONTROL;
        bool steers = type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
                      type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;

        for (; text < next; text++) {
            if (steers)
                g_string_append_printf(safe, "\\x%02x", (unsigned char)*text);
            else
                g_string_append_c(safe, *text);
        }
    }
    return g_string_free(safe, FALSE);
}

void text__add_item(GString *list, const char *item)
{
    g_string_append_printf(list, "%s%s", list->len ? ", " : "", item);
}
