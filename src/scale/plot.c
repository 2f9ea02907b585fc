#include "scale/sections.h"

#include "web/chart.h"

#include <math.h>

#define MOST_PLOTTED_PARTS 6
#define CURVE_STEPS 8

enum {
    COLOUR_MEASURED,
    COLOUR_FITTED,
    COLOUR_UNFITTED,
};

static const struct axis thread_axis = {.title = "Threads", .unit = UNIT_COUNT, .tight = true};

static void add(struct chart *chart, double x, struct quantity y)
{
    chart__add(chart, &(struct datum){.x = x, .x_end = x, .y = y, .tip = label__of("%.6g", x)});
}

static void add_points(struct chart *chart, const GArray *points, bool fitted, bool as_speedup)
{
    bool has_series = false;

    for (guint i = 0; i < points->len; i++) {
        const struct point *point = &g_array_index(points, struct point, i);

        if (point->is_fitted != fitted)
            continue;
        if (!has_series)
            chart__series(chart, fitted ? "Measured" : "More threads than cores",
                          fitted ? COLOUR_MEASURED : COLOUR_UNFITTED);
        has_series = true;
        add(chart, point->threads,
            as_speedup ? quantity__of(point->speedup, UNIT_NUMBER, QUALITY_EXACT)
                       : quantity__of(point->efficiency, UNIT_SHARE, QUALITY_EXACT));
    }
}

static void add_law(struct chart *chart, const char *name, unsigned colour,
                    const struct analysis *analysis, double serial)
{
    chart__series(chart, name, colour);
    for (guint i = 0; i < analysis->by_threads->len; i++) {
        const struct point *point = &g_array_index(analysis->by_threads, struct point, i);

        if (point->is_fitted)
            add(chart, point->threads,
                quantity__of(fit__amdahl_speedup(serial, point->threads), UNIT_NUMBER,
                             QUALITY_ESTIMATE));
    }
}

void plot__threads(const struct analysis *analysis, GString *out)
{
    struct chart *speedup = chart__new(CHART_LINES, thread_axis, (struct axis){0});
    struct chart *efficiency =
        chart__new(CHART_LINES, thread_axis, (struct axis){.unit = UNIT_SHARE, .high = 1});

    add_law(speedup, "Ideal", COLOUR_OTHER, analysis, 0);
    if (!isnan(analysis->amdahl.result.value))
        add_law(speedup, "Amdahl's law, fitted", COLOUR_FITTED, analysis,
                analysis->amdahl.result.value);
    for (int fitted = 1; fitted >= 0; fitted--) {
        add_points(speedup, analysis->by_threads, fitted, true);
        add_points(efficiency, analysis->by_threads, fitted, false);
    }
    g_string_append(out, "<div class=\"halves\">");
    chart__finish(speedup, "Speed-up", "against one thread", out);
    chart__finish(efficiency, "Efficiency", "speed-up for each thread", out);
    g_string_append(out, "</div>");
}

void plot__parts(const struct study *study, GString *out)
{
    struct chart *times = chart__new(CHART_LINES, thread_axis, (struct axis){.unit = UNIT_SECONDS});
    struct chart *speedups = chart__new(CHART_LINES, thread_axis, (struct axis){0});

    for (guint i = 0; i < MIN(study->parts->len, MOST_PLOTTED_PARTS); i++) {
        const struct part *part = study->parts->pdata[i];

        chart__series(times, part->name, i);
        if (part->kind != PART_RUNTIME)
            chart__series(speedups, part->name, i);
        for (guint j = 0; j < part->points->len; j++) {
            const struct part_point *point = &g_array_index(part->points, struct part_point, j);

            add(times, point->threads, point->time);
            if (part->kind != PART_RUNTIME)
                add(speedups, point->threads, part__speedup(part, point->threads));
        }
    }
    g_string_append(out, "<div class=\"halves\">");
    chart__finish(times, "Time", "of the parts that lose the most", out);
    chart__finish(speedups, "Speed-up", "of the same", out);
    g_string_append(out, "</div>");
}

void plot__sizes(const struct analysis *analysis, GString *out)
{
    const GArray *points = analysis->by_size;
    const struct fit *fit = &analysis->growth;
    double first = g_array_index(points, struct point, 0).size;
    double last = g_array_index(points, struct point, points->len - 1).size;
    bool is_wide = last > 20 * first;
    struct chart *chart =
        chart__new(CHART_LINES, (struct axis){.title = "Size", .unit = UNIT_COUNT, .log = is_wide},
                   (struct axis){.unit = UNIT_SECONDS, .log = is_wide});

    chart__series(chart, label__of("Power %.2f, fitted", fit->result.value).text, COLOUR_FITTED);
    for (int i = 0; i <= CURVE_STEPS; i++) {
        double size = first * pow(last / first, (double)i / CURVE_STEPS);

        add(chart, size,
            quantity__of(fit->scale * pow(size, fit->result.value), UNIT_SECONDS,
                         QUALITY_ESTIMATE));
    }
    chart__series(chart, "Measured", COLOUR_MEASURED);
    for (guint i = 0; i < points->len; i++) {
        const struct point *point = &g_array_index(points, struct point, i);

        add(chart, point->size, quantity__of(point->wall.mean, UNIT_SECONDS, QUALITY_EXACT));
    }
    chart__finish(chart, "Time", "by size", out);
}

/* A linear axis starts at 0, so the histogram counts from the shortest run. */
void plot__stability(const struct analysis *analysis, GString *out)
{
    const struct point *point = &analysis->stability;
    const struct bins *bins = &analysis->histogram;
    g_autoptr(GArray) times =
        study__values(analysis->study, point->threads, point->size, RESOURCE_WALL);
    struct axis beyond = {.title = "Longer than the shortest", .unit = UNIT_SECONDS, .tight = true};
    struct chart *histogram = chart__new(CHART_COLUMNS, beyond, (struct axis){.unit = UNIT_COUNT});
    struct chart *sequence =
        chart__new(CHART_LINES, (struct axis){.title = "Run", .unit = UNIT_COUNT, .tight = true},
                   (struct axis){.unit = UNIT_SECONDS});

    chart__series(histogram, NULL, COLOUR_MEASURED);
    for (unsigned i = 0; i < bins->count; i++) {
        double from_s = i * bins->width_s;

        chart__add(histogram,
                   &(struct datum){.x = from_s,
                                   .x_end = from_s + bins->width_s,
                                   .y = quantity__of(bins->runs[i], UNIT_COUNT, QUALITY_EXACT),
                                   .tip = label__of("From %.5g s", bins->from_s + from_s)});
    }
    chart__series(sequence, NULL, COLOUR_MEASURED);
    for (guint i = 0; i < times->len; i++)
        add(sequence, i + 1,
            quantity__of(g_array_index(times, double, i), UNIT_SECONDS, QUALITY_EXACT));
    g_string_append(out, "<div class=\"halves\">");
    chart__finish(histogram, "Histogram", "runs by their time", out);
    chart__finish(sequence, "Time", "of each run in turn", out);
    g_string_append(out, "</div>");
}
