#include "web/bars.h"

static void open_rectangle(struct box box, const char *class, GString *out)
{
    g_string_append_printf(
        out, "<rect class=\"%s\" x=\"%.4g%%\" y=\"%.4g%%\" width=\"%.4g%%\" height=\"%.4g%%\"",
        class, box.x, box.y, MAX(box.width, 0), MAX(box.height, 0));
}

void bars__pattern(struct box box, enum quality quality, GString *out)
{
    if (quality == QUALITY_EXACT)
        return;
    open_rectangle(box, quality == QUALITY_ESTIMATE ? "stripes" : "mesh", out);
    g_string_append(out, "/>");
}

void bars__box(struct box box, unsigned colour, enum quality quality, const char *tip, GString *out)
{
    open_rectangle(box, label__of("c%u", colour).text, out);
    if (tip)
        markup__add(out, "><title>%s</title></rect>", tip);
    else
        g_string_append(out, "/>");
    bars__pattern(box, quality, out);
}

void bars__swatch(unsigned colour, GString *out)
{
    g_string_append_printf(out, "<i class=\"swatch c%u\"></i>", colour);
}

void bars__single(struct quantity value, double full, unsigned colour, GString *out)
{
    double width = full > 0 ? 100 * MIN(quantity__extent(value) / full, 1) : 0;

    g_string_append_printf(out, "<svg class=\"bar%s\" aria-hidden=\"true\">",
                           value.quality == QUALITY_UNKNOWN ? " void" : "");
    if (width > 0)
        bars__box((struct box){0, 0, width, 100}, colour, value.quality, NULL, out);
    g_string_append(out, "</svg>");
}

static void write_values(const struct bar *bar, GString *out)
{
    g_string_append(out, "<b>");
    quantity__write(bar->value, out);
    g_string_append(out, "</b> <small>");
    quantity__write(bar->beside, out);
    g_string_append(out, "</small>");
}

void bars__list(const GArray *bars, GString *out)
{
    double longest = 0;

    for (guint i = 0; i < bars->len; i++)
        longest = MAX(longest, quantity__extent(g_array_index(bars, struct bar, i).value));
    g_string_append(out, "<div class=\"bars\">");
    for (guint i = 0; i < bars->len; i++) {
        const struct bar *bar = &g_array_index(bars, struct bar, i);

        markup__add(out, "<span class=\"name\" title=\"%s\">%s</span>", bar->name.text,
                    bar->name.text);
        bars__single(bar->value, longest, bar->colour, out);
        write_values(bar, out);
    }
    g_string_append(out, "</div>\n");
}

void bars__divided(const GArray *bars, GString *out)
{
    struct box box = {.height = 100};
    double sum = 0;

    for (guint i = 0; i < bars->len; i++)
        sum += quantity__extent(g_array_index(bars, struct bar, i).value);
    g_string_append(out, "<svg class=\"divided\" aria-hidden=\"true\">");
    for (guint i = 0; sum > 0 && i < bars->len; i++) {
        const struct bar *bar = &g_array_index(bars, struct bar, i);

        box.x += box.width;
        box.width = 100 * quantity__extent(bar->value) / sum;
        bars__box(box, bar->colour, bar->value.quality,
                  label__of("%s: %s", bar->name.text, quantity__text(bar->value).text).text, out);
    }
    g_string_append(out, "</svg><ul class=\"legend\">");
    for (guint i = 0; i < bars->len; i++) {
        const struct bar *bar = &g_array_index(bars, struct bar, i);

        g_string_append(out, "<li>");
        bars__swatch(bar->colour, out);
        markup__add(out, "%s ", bar->name.text);
        write_values(bar, out);
        g_string_append(out, "</li>");
    }
    g_string_append(out, "</ul>\n");
}
