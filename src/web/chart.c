#include "web/chart.h"

#include <math.h>

#define X_PARTS 5
#define Y_PARTS 4
#define COLUMN_GAP 0.08 /* of a column's width, on either side */
#define THIN_COLUMN 2   /* percent: gaps between thinner ones would flicker */
#define SMALLEST_RADIUS 2.5
#define LARGEST_RADIUS 9.0
#define LEAST_HEIGHT 0.7 /* percent: what is not nothing stays visible */
#define QUERY_SPACING 3  /* percent: between the marks of unknown values */

/* Paths take no percentages, so they go in a drawing of their own that is stretched to fit. */
#define STRETCHED "<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\">"

struct series {
    struct label name;
    unsigned colour;
    GArray *data; /* struct datum */
};

struct chart {
    enum chart_kind kind;
    struct axis x, y;
    GArray *series; /* struct series */
};

struct chart *chart__new(enum chart_kind kind, struct axis x, struct axis y)
{
    struct chart *chart = g_new(struct chart, 1);

    *chart = (struct chart){kind, x, y, g_array_new(FALSE, FALSE, sizeof(struct series))};
    return chart;
}

void chart__series(struct chart *chart, const char *name, unsigned colour)
{
    struct series series = {label__of("%s", name ?: ""), colour,
                            g_array_new(FALSE, FALSE, sizeof(struct datum))};

    g_array_append_val(chart->series, series);
}

static const struct series *series_at(const struct chart *chart, guint index)
{
    return &g_array_index(chart->series, struct series, index);
}

static const struct datum *datum_at(const struct series *series, guint index)
{
    return &g_array_index(series->data, struct datum, index);
}

/* The sum of the series before `series`, at a datum; 0 unless the chart is stacked. */
static double base_of(const struct chart *chart, guint series, guint index)
{
    double base = 0;

    for (guint i = 0; chart->kind <= CHART_AREAS && i < series; i++) {
        if (index < series_at(chart, i)->data->len)
            base += quantity__extent(datum_at(series_at(chart, i), index)->y);
    }
    return base;
}

void chart__add(struct chart *chart, const struct datum *datum)
{
    guint last = chart->series->len - 1;
    GArray *data = series_at(chart, last)->data;

    axis__include(&chart->x, datum->x);
    axis__include(&chart->x, datum->x_end);
    axis__include(&chart->y, base_of(chart, last, data->len) + quantity__extent(datum->y));
    axis__include(&chart->y, datum->peak);
    g_array_append_vals(data, datum, 1);
}

static double across(const struct chart *chart, double x)
{
    return axis__percent(&chart->x, x);
}

static double down(const struct chart *chart, double y)
{
    return 100 - axis__percent(&chart->y, y);
}

static struct label tip_of(const struct series *series, const struct datum *datum)
{
    return label__of("%s%s%s%s%s", series->name.text, *series->name.text ? ", " : "",
                     datum->tip.text, *datum->tip.text ? ": " : "", quantity__text(datum->y).text);
}

static struct box box_of(const struct chart *chart, guint series, guint index)
{
    const struct datum *datum = datum_at(series_at(chart, series), index);
    double base = base_of(chart, series, index), left = across(chart, datum->x);
    double top = down(chart, base + quantity__extent(datum->y));

    return (struct box){left, top, across(chart, datum->x_end) - left, down(chart, base) - top};
}

static void draw_columns(const struct chart *chart, guint which, GString *out)
{
    const struct series *series = series_at(chart, which);

    for (guint i = 0; i < series->data->len; i++) {
        const struct datum *datum = datum_at(series, i);
        struct box box = box_of(chart, which, i);

        if (box.width > THIN_COLUMN) {
            box.x += COLUMN_GAP * box.width;
            box.width *= 1 - 2 * COLUMN_GAP;
        }
        if (chart->series->len == 1 && box.height < LEAST_HEIGHT)
            box = (struct box){box.x, 100 - LEAST_HEIGHT, box.width, LEAST_HEIGHT};
        if (quantity__extent(datum->y) > 0)
            bars__box(box, series->colour, datum->y.quality, tip_of(series, datum).text, out);
        if (down(chart, datum->peak) < box.y)
            g_string_append_printf(out,
                                   "<rect class=\"peak\" x=\"%.4g%%\" y=\"%.4g%%\" "
                                   "width=\"%.4g%%\" height=\"%.4g%%\"/>",
                                   box.x, down(chart, datum->peak), box.width,
                                   box.y - down(chart, datum->peak));
    }
}

static void draw_area(const struct chart *chart, guint which, GString *out)
{
    const struct series *series = series_at(chart, which);

    g_string_append_printf(out, STRETCHED "<path class=\"area c%u\" d=\"", series->colour);
    for (guint i = 0; i < series->data->len; i++) {
        struct box box = box_of(chart, which, i);

        if (box.height > 0)
            g_string_append_printf(out, "M%.4g %.4gH%.4gv%.4gH%.4gz", box.x, box.y,
                                   box.x + box.width, box.height, box.x);
    }
    markup__add(out, "\"><title>%s</title></path></svg>", series->name.text);
    for (guint i = 0; i < series->data->len; i++) {
        if (quantity__extent(datum_at(series, i)->y) > 0)
            bars__pattern(box_of(chart, which, i), datum_at(series, i)->y.quality, out);
    }
}

static void draw_points(const struct chart *chart, guint which, GString *out)
{
    const struct series *series = series_at(chart, which);

    for (guint i = 0; i < series->data->len; i++) {
        const struct datum *datum = datum_at(series, i);
        double weight = datum->weight > 0 ? MIN(datum->weight, 1) : 0;

        if (datum->y.quality == QUALITY_UNKNOWN)
            continue;
        markup__add(out,
                    "<circle class=\"c%u%s\" cx=\"%.4g%%\" cy=\"%.4g%%\" r=\"%.2g\">"
                    "<title>%s</title></circle>",
                    series->colour, datum->y.quality == QUALITY_EXACT ? "" : " hollow",
                    across(chart, datum->x), down(chart, datum->y.value),
                    SMALLEST_RADIUS + (LARGEST_RADIUS - SMALLEST_RADIUS) * sqrt(weight),
                    tip_of(series, datum).text);
    }
}

static void draw_line(const struct chart *chart, guint which, GString *out)
{
    const struct series *series = series_at(chart, which);
    bool exact = true, joined = false;

    g_string_append(out, STRETCHED "<path d=\"");
    for (guint i = 0; i < series->data->len; i++) {
        const struct datum *datum = datum_at(series, i);
        bool known = datum->y.quality != QUALITY_UNKNOWN;

        if (known)
            g_string_append_printf(out, "%c%.4g %.4g", joined ? 'L' : 'M', across(chart, datum->x),
                                   down(chart, datum->y.value));
        joined = known;
        exact &= datum->y.quality == QUALITY_EXACT;
    }
    g_string_append_printf(out, "\" class=\"line c%u%s\"/></svg>", series->colour,
                           exact ? "" : " dashed");
    draw_points(chart, which, out);
}

static void draw_unknowns(const struct chart *chart, guint which, GString *out)
{
    const struct series *series = series_at(chart, which);
    double last = -QUERY_SPACING;

    for (guint i = 0; i < series->data->len; i++) {
        const struct datum *datum = datum_at(series, i);
        double middle = (across(chart, datum->x) + across(chart, MAX(datum->x, datum->x_end))) / 2;

        if (datum->y.quality != QUALITY_UNKNOWN || fabs(middle - last) < QUERY_SPACING)
            continue;
        markup__add(out,
                    "<text class=\"unknown\" x=\"%.4g%%\" y=\"100%%\" dy=\"-4\">?"
                    "<title>%s</title></text>",
                    middle, tip_of(series, datum).text);
        last = middle;
    }
}

void chart__open(const char *class, const char *title, const char *detail, GString *out)
{
    struct label name = label__of("%s", title);

    markup__add(out,
                "<figure class=\"%s\"><figcaption><b>%s</b> <small>%s</small></figcaption>"
                "<div class=\"frame\"><svg class=\"plot\" role=\"img\" aria-label=\"%s\">",
                class, name.text, detail ?: "", name.text);
}

void chart__label_x(double percent, const char *text, GString *out)
{
    markup__add(out, "<text x=\"%.4g%%\" y=\"100%%\" dy=\"16\">%s</text>", percent, text);
}

void chart__label_y(double percent, const char *text, GString *out)
{
    markup__add(out, "<text class=\"side\" x=\"-7\" y=\"%.4g%%\" dy=\"4\">%s</text>", percent,
                text);
}

void chart__name_axes(const char *x, const char *y, GString *out)
{
    if (x)
        markup__add(out, "<text x=\"50%%\" y=\"100%%\" dy=\"32\">%s</text>", x);
    if (y)
        markup__add(out, "<text class=\"top\" x=\"-54\" y=\"-13\">%s</text>", y);
}

static void draw_axes(const struct chart *chart, GString *out)
{
    for (unsigned i = 0; i < chart->y.tick_count; i++) {
        double y = down(chart, chart->y.ticks[i]);

        g_string_append_printf(out, "<line x2=\"100%%\" y1=\"%.4g%%\" y2=\"%.4g%%\"/>", y, y);
        chart__label_y(y, axis__tick_text(&chart->y, chart->y.ticks[i]).text, out);
    }
    for (unsigned i = 0; i < chart->x.tick_count; i++) {
        double tick = chart->x.ticks[i], x = across(chart, tick);
        /* The column of an index reaches from it to the next. */
        bool names_column = chart->kind == CHART_COLUMNS && chart->x.unit == UNIT_INDEX;

        if (names_column && x >= 100)
            continue;
        if (names_column)
            x = across(chart, tick + 0.5);
        else
            g_string_append_printf(out, "<line x1=\"%.4g%%\" x2=\"%.4g%%\" y2=\"100%%\"/>", x, x);
        chart__label_x(x, axis__tick_text(&chart->x, tick).text, out);
    }
    chart__name_axes(chart->x.title, chart->y.title, out);
}

static void write_legend(const struct chart *chart, GString *out)
{
    if (!chart->series->len || !*series_at(chart, 0)->name.text)
        return;
    g_string_append(out, "<ul class=\"legend\">");
    for (guint i = 0; i < chart->series->len; i++) {
        g_string_append(out, "<li>");
        bars__swatch(series_at(chart, i)->colour, out);
        markup__add(out, "%s</li>", series_at(chart, i)->name.text);
    }
    g_string_append(out, "</ul>");
}

void chart__finish(struct chart *chart, const char *title, const char *detail, GString *out)
{
    static void (*const draw[])(const struct chart *, guint, GString *) = {
        [CHART_COLUMNS] = draw_columns,
        [CHART_AREAS] = draw_area,
        [CHART_POINTS] = draw_points,
        [CHART_LINES] = draw_line,
    };

    axis__settle(&chart->x, X_PARTS);
    axis__settle(&chart->y, Y_PARTS);
    chart__open("chart", title, detail, out);
    draw_axes(chart, out);
    for (guint i = 0; i < chart->series->len; i++)
        draw[chart->kind](chart, i, out);
    for (guint i = 0; i < chart->series->len; i++)
        draw_unknowns(chart, i, out);
    g_string_append(out, "</svg></div>");
    write_legend(chart, out);
    g_string_append(out, "</figure>\n");
    for (guint i = 0; i < chart->series->len; i++)
        g_array_unref(series_at(chart, i)->data);
    g_array_unref(chart->series);
    g_free(chart);
}
