/* The sections that come from timed runs. */
#include "scale/sections.h"

#include <math.h>

#define HISTOGRAM_WIDTH 30

static const struct point *point_at(const GArray *points, guint index)
{
    return &g_array_index(points, struct point, index);
}

static void write_times(struct writer *writer, struct scatter times)
{
    writer__number(writer, times.count, UNIT_COUNT);
    writer__number(writer, times.mean, UNIT_SECONDS);
    writer__number(writer, times.deviation / times.mean, UNIT_SHARE);
}

static struct label speedup_limit(double serial)
{
    return serial > 0 ? section__figure(1 / serial, UNIT_NUMBER) : label__of("no limit");
}

static void write_laws(struct writer *writer, const struct fit *fit)
{
    static const struct column columns[] = {
        {.title = "Threads"},
        {.title = "Amdahl", .meaning = "The speed-up of the same problem"},
        {.title = "Gustafson", .meaning = "The speed-up if the parallel work grows with them"},
        {0}};
    static const unsigned threads[] = {16, 128, 1024};
    struct interval serial = fit->result;

    writer__fact(writer, "Serial", "~%s of the time with one thread, fitted over %zu counts; %s",
                 section__figure(serial.value, UNIT_SHARE).text, fit->points,
                 isnan(serial.low) ? "too few runs for an interval"
                                   : label__of("95%% interval %s to %s",
                                               section__figure(serial.low, UNIT_SHARE).text,
                                               section__figure(serial.high, UNIT_SHARE).text)
                                         .text);
    writer__fact(writer, "Amdahl", "The speed-up with any number of threads: %s%s%s",
                 serial.value > 0 ? "at most ~" : "", speedup_limit(serial.value).text,
                 isnan(serial.low) ? ""
                                   : label__of(" (from %s to %s)", speedup_limit(serial.high).text,
                                               speedup_limit(serial.low).text)
                                         .text);
    writer__fact(writer, "Gustafson",
                 "If the problem grows with the threads, each adds ~%.2f to the speed-up",
                 1 - serial.value);
    writer__end_facts(writer);
    writer__table(writer, columns, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        writer__number(writer, threads[i], UNIT_INDEX);
        writer__quantity(writer, quantity__of(fit__amdahl_speedup(serial.value, threads[i]),
                                              UNIT_NUMBER, QUALITY_ESTIMATE));
        writer__quantity(writer, quantity__of(fit__gustafson_speedup(serial.value, threads[i]),
                                              UNIT_NUMBER, QUALITY_ESTIMATE));
    }
    writer__end_table(writer);
}

void section__threads(struct writer *writer, const struct analysis *analysis)
{
    static const struct column columns[] = {{.title = "Threads"},
                                            {.title = "Runs"},
                                            {.title = "Mean"},
                                            {.title = "Deviation"},
                                            {.title = "Speed-up"},
                                            {.title = "Efficiency"},
                                            {.title = "Fitted", .kind = COLUMN_TEXT},
                                            {0}};
    const GArray *points = analysis->by_threads;

    if (points->len < 2)
        return;
    writer__section(writer, "threads", "Threads", SECTION_THREADS,
                    label__of("The program %s, timed with no probes.",
                              section__setting(0, analysis->study->size).text)
                        .text);
    if (writer->document)
        plot__threads(analysis, writer->document->body);
    writer__table(writer, columns, 6);
    for (guint i = 0; i < points->len; i++) {
        const struct point *point = point_at(points, i);

        writer__number(writer, point->threads, UNIT_INDEX);
        write_times(writer, point->wall);
        writer__number(writer, point->speedup, UNIT_NUMBER);
        writer__number(writer, point->efficiency, UNIT_SHARE);
        writer__text(writer, point->is_fitted ? "yes" : "no: more than the cores");
    }
    writer__end_table(writer);
    if (isnan(analysis->amdahl.result.value))
        writer__say(writer, TONE_NOTE, "These points are too few to give a serial fraction.");
    else
        write_laws(writer, &analysis->amdahl);
}

void section__sizes(struct writer *writer, const struct analysis *analysis)
{
    static const struct column columns[] = {{.title = "Size"},        {.title = "Runs"},
                                            {.title = "Mean"},        {.title = "Deviation"},
                                            {.title = "Peak memory"}, {0}};
    const struct fit *fit = &analysis->growth;

    if (analysis->by_size->len < 2)
        return;
    writer__section(
        writer, "sizes", "Sizes", SECTION_SIZES,
        label__of(
            "With %s, the time grows as the size to the power ~%.2f (%s).",
            section__setting(analysis->study->threads, 0).text, fit->result.value,
            isnan(fit->result.low)
                ? "too few runs for an interval"
                : label__of("95%% interval %.2f to %.2f", fit->result.low, fit->result.high).text)
            .text);
    if (writer->document)
        plot__sizes(analysis, writer->document->body);
    writer__table(writer, columns, 0);
    for (guint i = 0; i < analysis->by_size->len; i++) {
        const struct point *point = point_at(analysis->by_size, i);

        writer__number(writer, point->size, UNIT_INDEX);
        write_times(writer, point->wall);
        writer__number(writer, point->used[RESOURCE_PEAK_MEMORY], UNIT_BYTES);
    }
    writer__end_table(writer);
    if (fit->points == 2)
        writer__say(writer, TONE_NOTE, "Two sizes cannot show whether one power holds.");
    if (fit->rejected)
        writer__say(writer, TONE_NOTE,
                    "The times stray from this power by up to %.0f%%, as when a cache fills up or "
                    "a fixed cost counts.",
                    100 * fit->misfit);
}

static void write_histogram(struct writer *writer, const struct bins *bins)
{
    static const struct column columns[] = {{.title = "From"},
                                            {.title = "To"},
                                            {.title = "Runs"},
                                            {.title = "Histogram", .kind = COLUMN_TEXT},
                                            {0}};
    int decimals = fmin(fmax(1 - floor(log10(bins->width_s)), 0), 6);
    unsigned most = HISTOGRAM_WIDTH;

    for (unsigned i = 0; i < bins->count; i++)
        most = MAX(most, bins->runs[i]);
    writer__table(writer, columns, 3);
    for (unsigned i = 0; i < bins->count; i++) {
        g_autofree char *bar = g_strnfill((bins->runs[i] * HISTOGRAM_WIDTH + most - 1) / most, '#');

        for (unsigned edge = i; edge <= i + 1; edge++)
            writer__text(writer,
                         label__of("%.*f s", decimals, bins->from_s + edge * bins->width_s).text);
        writer__number(writer, bins->runs[i], UNIT_COUNT);
        writer__text(writer, bar);
    }
    writer__end_table(writer);
}

void section__stability(struct writer *writer, const struct analysis *analysis)
{
    static const struct column columns[] = {{.title = "Runs"},
                                            {.title = "Mean"},
                                            {.title = "Deviation"},
                                            {.title = "Geometric mean"},
                                            {.title = "Shortest"},
                                            {.title = "Longest"},
                                            {0}};
    const struct point *point = &analysis->stability;

    if (!point->wall.count)
        return;
    writer__section(writer, "stability", "Stability", SECTION_STABILITY,
                    label__of("The same run again and again, with %s.",
                              section__setting(point->threads, point->size).text)
                        .text);
    if (writer->document && point->wall.count > 1)
        plot__stability(analysis, writer->document->body);
    writer__table(writer, columns, 0);
    write_times(writer, point->wall);
    writer__number(writer, point->wall.geometric_mean, UNIT_SECONDS);
    writer__number(writer, point->wall.min, UNIT_SECONDS);
    writer__number(writer, point->wall.max, UNIT_SECONDS);
    writer__end_table(writer);
    if (!writer->document && point->wall.count > 1)
        write_histogram(writer, &analysis->histogram);
}

void section__levels(struct writer *writer, const struct study *study)
{
    static const struct column columns[] = {{.title = "Level", .kind = COLUMN_NAME},
                                            {.title = "Runs"},
                                            {.title = "Mean"},
                                            {.title = "Deviation"},
                                            {.title = "Speed-up", .meaning = "Against -O0"},
                                            {0}};
    struct scatter times[LEVELS];
    double longest = 0;

    for (int i = 0; i < LEVELS; i++) {
        times[i] = fit__scatter((double *)study->levels[i]->data, study->levels[i]->len);
        longest = fmax(longest, times[i].mean);
    }
    if (!longest)
        return;
    writer__section(writer, "levels", "Levels", SECTION_LEVELS,
                    label__of("Built at each level, and timed with %s.",
                              section__setting(study->threads, study->level_size).text)
                        .text);
    writer__table(writer, columns, 0);
    for (int i = 0; i < LEVELS; i++) {
        writer__text(writer, level_names[i]);
        writer__number(writer, times[i].count, UNIT_COUNT);
        writer__bar(writer, quantity__of(times[i].mean, UNIT_SECONDS, QUALITY_EXACT), longest);
        writer__number(writer, times[i].deviation / times[i].mean, UNIT_SHARE);
        writer__number(writer, times[0].mean / times[i].mean, UNIT_NUMBER);
    }
    writer__end_table(writer);
}

static double counted(const GArray *counters, const char *name)
{
    for (guint i = 0; i < counters->len; i++)
        if (g_str_equal(g_array_index(counters, struct counter, i).name, name))
            return g_array_index(counters, struct counter, i).value;
    return NAN;
}

static void write_counters(struct writer *writer, const struct study *study)
{
    static const struct column columns[] = {
        {.title = "Counter", .kind = COLUMN_TEXT}, {.title = "Count"}, {0}};
    const GArray *counters = study->counters;
    double rate = counted(counters, "instructions") / counted(counters, "cycles");
    double cache = counted(counters, "cache_misses") / counted(counters, "cache_references");
    double branches = counted(counters, "branch_misses") / counted(counters, "branches");

    writer__say(writer, TONE_PLAIN,
                "In user mode, with %s: %s instructions a cycle; %s of cache references and %s of "
                "branches missed.",
                section__setting(study->threads, 0).text, section__figure(rate, UNIT_NUMBER).text,
                section__figure(cache, UNIT_SHARE).text,
                section__figure(branches, UNIT_SHARE).text);
    writer__table(writer, columns, 0);
    for (guint i = 0; i < counters->len; i++) {
        const struct counter *counter = &g_array_index(counters, struct counter, i);

        writer__text(writer, counter->name);
        writer__quantity(writer,
                         quantity__of(counter->value, UNIT_COUNT,
                                      counter->is_scaled ? QUALITY_ESTIMATE : QUALITY_EXACT));
    }
    writer__end_table(writer);
}

void section__resources(struct writer *writer, const struct analysis *analysis)
{
    struct column columns[RESOURCES + 2] = {{.title = "Threads"}, {.title = "CPU"}};
    const struct study *study = analysis->study;

    if (!analysis->by_threads->len)
        return;
    for (int i = RESOURCE_USER; i < RESOURCES; i++)
        columns[i + 1].title = resource_kinds[i].title;
    writer__section(
        writer, "resources", "Resources", "Resource use",
        label__of("Means for the program %s. Waits and preemptions are context switches.",
                  section__setting(0, study->size).text)
            .text);
    writer__table(writer, columns, 0);
    for (guint i = 0; i < analysis->by_threads->len; i++) {
        const struct point *point = point_at(analysis->by_threads, i);
        double cpu_s = point->used[RESOURCE_USER] + point->used[RESOURCE_SYSTEM];

        writer__number(writer, point->threads, UNIT_INDEX);
        writer__number(writer, cpu_s / point->wall.mean, UNIT_SHARE);
        for (int j = RESOURCE_USER; j < RESOURCES; j++)
            writer__number(writer, point->used[j], resource_kinds[j].unit);
    }
    writer__end_table(writer);
    if (study->counters && study->counters->len > 1)
        write_counters(writer, study);
}
