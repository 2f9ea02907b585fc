/* Markup as another parser, GLib's, sees it. */
#pragma once

#include "unit.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

static inline bool is_among(const char *word, const char *words)
{
    g_auto(GStrv) list = g_strsplit(words, " ", -1);

    return g_strv_contains((const char *const *)list, word);
}

static inline void check_attribute(const char *name, const char *value)
{
    if (is_among(name, "x y x1 x2 y1 y2 cx cy width height") && g_str_has_suffix(value, "%")) {
        double percent = g_ascii_strtod(value, NULL);

        if (!(percent > -0.001 && percent < 100.001))
            fail_msg("%s=\"%s\" is outside its chart", name, value);
    } else if (is_among(name, "d r data-key")) {
        if (value[strspn(value, "0123456789 .e+-MLHhvz")])
            fail_msg("%s=\"%s\" is not made of numbers", name, value);
    } else if (!is_among(name, "class id title href scope role aria-label aria-hidden viewBox "
                               "preserveAspectRatio x y dy")) {
        fail_msg("no page has the attribute %s", name);
    }
}

static inline void on_element(GMarkupParseContext *context G_GNUC_UNUSED, const char *element,
                              const char **names, const char **values, gpointer text,
                              GError **error G_GNUC_UNUSED)
{
    if (!is_among(element, "main section h1 h2 h3 p div span b i small a ul li dl dt dd figure "
                           "figcaption table thead tbody tr th td svg rect line path circle text "
                           "title"))
        fail_msg("no page has the element %s", element);
    for (; *names; names++, values++)
        check_attribute(*names, *values);
    if (is_among(element, "td th dd text title"))
        g_string_append_c(text, '|');
}

static inline void on_text(GMarkupParseContext *context G_GNUC_UNUSED, const char *part,
                           gsize length, gpointer text, GError **error G_GNUC_UNUSED)
{
    g_string_append_len(text, part, (gssize)length);
}

/* Fails unless the markup is well formed, and has only harmless elements and sound coordinates.
 * Returns its text, with "|" before each cell, label and tip. The caller owns that. */
static inline char *text_of(const char *markup)
{
    static const GMarkupParser parser = {.start_element = on_element, .text = on_text};
    GString *text = g_string_new(NULL);
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, text, NULL);
    g_autofree char *whole = g_strconcat("<div>", markup, "</div>", NULL);
    g_autoptr(GError) error = NULL;

    if (!g_markup_parse_context_parse(context, whole, -1, &error) ||
        !g_markup_parse_context_end_parse(context, &error))
        fail_msg("%s", error->message);
    return g_string_free(text, FALSE);
}

static inline void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("'%s' is not in: %.4000s", part, text);
}
