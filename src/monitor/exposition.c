#include "monitor/exposition.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAX_LABEL_BYTES 200
#define LEAST_WITH_EXPONENT 1e15

/* Where a counter's value is in the text. */
struct span {
    uint64_t born;
    uint32_t offset, length;
};

/* A page is its text, its spans and this. */
struct trailer {
    uint64_t generation, fresh_until_ns, text_bytes, spans;
};

struct exposition {
    GString *text;
    GArray *spans;
    uint64_t generation;
};

struct exposition *exposition__new(uint64_t generation)
{
    struct exposition *exposition = g_new(struct exposition, 1);

    *exposition = (struct exposition){g_string_new(NULL),
                                      g_array_new(FALSE, FALSE, sizeof(struct span)), generation};
    return exposition;
}

void exposition__family(struct exposition *exposition, const char *name, const char *type,
                        const char *help)
{
    g_string_append_printf(exposition->text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
                           type ?: (g_str_has_suffix(name, "_total") ? "counter" : "gauge"));
}

void exposition__sample(struct exposition *exposition, const char *name, const char *labels,
                        double value, uint64_t born)
{
    GString *text = exposition->text;
    char number[G_ASCII_DTOSTR_BUF_SIZE] = "0";

    g_string_append(text, name);
    if (*labels)
        g_string_append_c(g_string_append(g_string_append_c(text, '{'), labels), '}');
    g_string_append_c(text, ' ');
    if (value >= 1 && value < LEAST_WITH_EXPONENT && value == (double)(uint64_t)value)
        snprintf(number, sizeof(number), "%" PRIu64, (uint64_t)value); /* the same, but quicker */
    else if (value)
        g_ascii_formatd(number, sizeof(number), "%.15g", value);
    if (value && born)
        g_array_append_vals(exposition->spans, &(struct span){born, text->len, strlen(number)}, 1);
    g_string_append_c(g_string_append(text, number), '\n');
}

GBytes *exposition__finish(struct exposition *exposition, uint64_t fresh_until_ns)
{
    GString *page = exposition->text;
    GArray *spans = exposition->spans;
    struct trailer trailer = {exposition->generation, fresh_until_ns, page->len, spans->len};

    if (spans->len)
        g_string_append_len(page, spans->data, (gssize)(spans->len * sizeof(struct span)));
    g_string_append_len(page, (const char *)&trailer, sizeof(trailer));
    g_array_unref(spans);
    g_free(exposition);
    return g_string_free_to_bytes(page);
}

static struct trailer trailer_of(GBytes *page)
{
    struct trailer trailer;
    gsize size;
    const char *bytes = g_bytes_get_data(page, &size);

    memcpy(&trailer, bytes + size - sizeof(trailer), sizeof(trailer));
    return trailer;
}

uint64_t exposition__generation(GBytes *page)
{
    return trailer_of(page).generation;
}

uint64_t exposition__fresh_until(GBytes *page)
{
    return trailer_of(page).fresh_until_ns;
}

GBytes *exposition__text(GBytes *page, uint64_t seen)
{
    struct trailer trailer = trailer_of(page);
    const char *text = g_bytes_get_data(page, NULL);
    GString *changed = NULL;
    size_t copied = 0;

    for (uint64_t i = 0; i < trailer.spans; i++) {
        struct span span;

        memcpy(&span, text + trailer.text_bytes + i * sizeof(span), sizeof(span));
        if (span.born <= seen)
            continue;
        changed = changed ?: g_string_sized_new(trailer.text_bytes);
        g_string_append_len(changed, text + copied, (gssize)(span.offset - copied));
        g_string_append_c(changed, '0');
        copied = span.offset + span.length;
    }
    if (!changed)
        return g_bytes_new_from_bytes(page, 0, trailer.text_bytes);
    g_string_append_len(changed, text + copied, (gssize)(trailer.text_bytes - copied));
    return g_string_free_to_bytes(changed);
}

char *exposition__label(const char *name, const char *value)
{
    g_autofree char *printable = text__printable(value ?: "");
    GString *label = g_string_append(g_string_new(name), "=\"");
    size_t length = strlen(printable);
    const char *next = printable;

    /* The end of a path says the most. */
    if (length > MAX_LABEL_BYTES) {
        g_string_append(label, "...");
        next = g_utf8_find_next_char(printable + length - MAX_LABEL_BYTES, NULL);
    }
    for (; *next; next++) {
        if (*next == '"' || *next == '\\')
            g_string_append_c(label, '\\');
        g_string_append_c(label, *next);
    }
    return g_string_free(g_string_append_c(label, '"'), FALSE);
}
