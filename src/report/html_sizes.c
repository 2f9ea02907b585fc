/* GFLOP/s against size, and the shapes that took the most time. */
#include "report/html_parts.h"

#include "profile/shapes.h"

#include <math.h>

#define MOST_CHARTS 6
#define MOST_POINTS 200 /* in a chart */
#define MOST_SHAPES 200

static const struct shape_summary *shape_at(const GArray *shapes, guint index)
{
    return &g_array_index(shapes, struct shape_summary, index);
}

/* The geometric mean of its sizes that are not 0, with a bucket at its middle; 0 if it has none. */
static double size_of(const struct shape *shape)
{
    double sum = 0;
    int count = 0;

    for (int i = 0; shape->kind <= SHAPE_BUCKETED && i < SHAPE_SIZES; i++) {
        uint64_t from = shape->sizes[i];
        uint64_t to = shape->kind == SHAPE_BUCKETED ? shape__bucket_end(from) : from;

        if (from) {
            sum += (log((double)from) + log((double)MAX(to, from))) / 2;
            count++;
        }
    }
    return count ? exp(sum / count) : 0;
}

static struct label name_size(const struct shape *shape)
{
    g_auto(GStrv) names = g_strsplit(shape->names, " ", SHAPE_SIZES);
    g_autofree char *list = g_strjoinv(", ", names);

    return label__of("%s%s", g_strv_length(names) > 1 ? "geometric mean of " : "", list);
}

/* The routine's shapes that have a size and a rate, the longest first. The caller owns the array.
 */
static GPtrArray *points_of(const GArray *shapes, const struct routine_summary *row)
{
    GPtrArray *points = g_ptr_array_new();

    for (guint i = 0; i < shapes->len && points->len < MOST_POINTS; i++) {
        const struct shape_summary *shape = shape_at(shapes, i);

        if (shape->row == row && shape->work.gflops.quality != QUALITY_UNKNOWN &&
            size_of(&shape->shape))
            g_ptr_array_add(points, (void *)shape);
    }
    return points;
}

static void write_chart(const struct html *html, const GPtrArray *points)
{
    const struct shape_summary *first = points->pdata[0];
    const struct routine_summary *row = first->row;
    struct label size = name_size(&first->shape);
    struct quantity rate = quantity__measure(work__of_routine(row).gflops, UNIT_NUMBER);
    struct chart *chart = chart__new(CHART_POINTS, (struct axis){.title = size.text, .log = true},
                                     (struct axis){.title = "GFLOP/s"});

    chart__series(chart, NULL, html__routine_colour(html, row->routine));
    for (guint i = 0; i < points->len; i++) {
        const struct shape_summary *shape = points->pdata[i];
        g_autofree char *text = shape__describe(&shape->shape);

        chart__add(chart, &(struct datum){
                              .x = size_of(&shape->shape),
                              .y = quantity__measure(shape->work.gflops, UNIT_NUMBER),
                              .weight = (double)shape->time.ns / (double)first->time.ns,
                              .tip = label__of("%s, %s, GFLOP/s", text,
                                               quantity__text(quantity__time(shape->time)).text)});
    }
    chart__finish(chart, row->routine->name,
                  label__of("%s GFLOP/s in all", quantity__text(rate).text).text, html->out);
}

static void write_charts(const struct html *html, const GArray *shapes)
{
    const GPtrArray *routines = html->summary->routines;
    g_autoptr(GHashTable) rated = g_hash_table_new(NULL, NULL);
    guint shown = 0;

    for (guint i = 0; i < shapes->len; i++) {
        const struct shape_summary *shape = shape_at(shapes, i);

        if (shape->work.gflops.quality != QUALITY_UNKNOWN && size_of(&shape->shape))
            g_hash_table_add(rated, (void *)shape->row);
    }
    if (!g_hash_table_size(rated))
        return;
    g_string_append(html->out, "<div class=\"thirds tall\">");
    for (guint i = 0; i < routines->len && shown < MOST_CHARTS; i++) {
        if (!g_hash_table_contains(rated, routines->pdata[i]))
            continue;

        g_autoptr(GPtrArray) points = points_of(shapes, routines->pdata[i]);
        write_chart(html, points);
        shown++;
    }
    g_string_append(html->out, "</div>");
    document__note(html->out, "Each point is a shape. A larger one took more time, and a hollow "
                              "one is an estimate.");
}

static void write_shapes(const struct html *html, const GArray *shapes)
{
    static const struct column columns[] = {
        {.title = "Routine", .kind = COLUMN_NAME},
        {.title = "Shape", .kind = COLUMN_TEXT},
        {.title = "Time"},
        {.title = "Calls"},
        {.title = "Flops", .meaning = "Nominal floating-point operations"},
        {.title = "GFLOP/s"},
        {0},
    };
    struct sheet sheet = {.out = html->out, .columns = columns};
    guint shown = MIN(shapes->len, MOST_SHAPES);

    g_string_append(html->out, "<h3>The shapes that took the most time</h3>");
    sheet__begin(&sheet);
    for (guint i = 0; i < shown; i++) {
        const struct shape_summary *shape = shape_at(shapes, i);
        const struct routine *routine = shape->row->routine;
        g_autofree char *text = shape__describe(&shape->shape);

        html__routine_cell(html, &sheet, routine, 0);
        sheet__text(&sheet, text);
        sheet__bar(&sheet, quantity__time(shape->time),
                   quantity__time(shape_at(shapes, 0)->time).value,
                   html__routine_colour(html, routine));
        sheet__quantity(&sheet, quantity__count(shape->shape.calls, shape->complete));
        sheet__quantity(&sheet, quantity__measure(shape->work.flops, UNIT_FLOPS));
        sheet__quantity(&sheet, quantity__measure(shape->work.gflops, UNIT_NUMBER));
    }
    sheet__end(&sheet);
    html__note_rest(html, shown, shapes->len, "shapes");
}

void html_sizes__write(const struct html *html)
{
    g_autoptr(GArray) shapes = shapes__of_profile(html->summary);

    if (!shapes->len)
        return;
    document__section(html->document, "sizes", "Sizes", "Sizes and speed",
                      "Flops are nominal: the textbook count for the sizes. A rate is that of one "
                      "calling thread while it is in the routine.");
    write_charts(html, shapes);
    write_shapes(html, shapes);
}
