/* The sections on parts of the program's code. */
#include "scale/sections.h"

#include "base/order.h"
#include "scale/loops.h"

#include <math.h>
#include <string.h>

#define MOST_PARTS 20
#define MOST_LOOPS 30
#define FEW_SAMPLES 200

static const char *file_name(const char *path)
{
    return path ? basename(path) : NULL;
}

static struct label place_of(const char *source, unsigned line)
{
    return label__of("%s:%u", file_name(source), line);
}

static void write_part(struct writer *writer, const struct part *part, unsigned threads)
{
    const struct part_point *alone = part__at(part, 1), *shared = part__at(part, threads);
    struct quantity unknown = {.quality = QUALITY_UNKNOWN};

    writer__text(writer, part->name);
    writer__quantity(writer, alone ? alone->time : unknown);
    if (threads == 1)
        return;
    writer__quantity(writer, shared ? shared->time : unknown);
    if (part->kind == PART_RUNTIME)
        writer__text(writer, NULL);
    else
        writer__quantity(writer, part__speedup(part, threads));
    if (shared && shared->team == 1 && !shared->has_workers)
        writer__text(writer, part->kind <= PART_REGION ? "1 thread" : NULL);
    else
        writer__quantity(writer, shared ? shared->imbalance : unknown);
    writer__quantity(writer, part__lost(part, threads));
}

void section__parts(struct writer *writer, const struct study *study)
{
    unsigned threads = study->profiled_threads;
    struct label widest = section__setting(threads, 0);
    const struct column where = {.title = "Where", .kind = COLUMN_NAME};
    const struct column columns[] = {
        {.title = "Part", .kind = COLUMN_NAME},
        {.title = "1 thread"},
        threads > 1 ? (struct column){.title = widest.text} : where,
        {.title = threads > 1 ? "Speed-up" : NULL},
        {.title = "Imbalance", .meaning = "How far the mean thread's work is below the busiest's"},
        {.title = "Lost", .meaning = "The time beyond that of perfect scaling"},
        where,
        {0}};

    if (!study->parts->len)
        return;
    writer__section(
        writer, "parts", "Regions", SECTION_PARTS,
        label__of("The program %s, profiled once for each thread count. A time is that of "
                  "the slowest thread, and includes what the part calls.",
                  section__setting(0, study->size).text)
            .text);
    if (writer->document && threads > 1)
        plot__parts(study, writer->document->body);
    writer__table(writer, columns, 0);
    for (guint i = 0; i < MIN(study->parts->len, MOST_PARTS); i++) {
        const struct part *part = study->parts->pdata[i];

        write_part(writer, part, threads);
        writer__text(writer, part->source ?: file_name(part->library));
    }
    writer__end_table(writer);
    if (study->parts->len > MOST_PARTS)
        writer__say(writer, TONE_NOTE, "study.json has all %u parts.", study->parts->len);
}

static void write_share(struct writer *writer, const struct hot_spot *spot, const struct hot *hot)
{
    writer__bar(writer,
                quantity__of((double)spot->samples / hot->samples, UNIT_SHARE, QUALITY_ESTIMATE),
                1);
}

static void write_lines(struct writer *writer, const struct hot *hot)
{
    static const struct column columns[] = {{.title = "Share"},
                                            {.title = "Line", .kind = COLUMN_NAME},
                                            {.title = "Source", .kind = COLUMN_NAME},
                                            {0}};

    if (!hot->lines->len) {
        writer__say(writer, TONE_NOTE, "For source lines, build the program with -g.");
        return;
    }
    writer__table(writer, columns, 2);
    for (guint i = 0; i < hot->lines->len; i++) {
        const struct hot_spot *spot = hot->lines->pdata[i];

        write_share(writer, spot, hot);
        writer__text(writer, place_of(spot->source, spot->line).text);
        writer__text(writer, spot->text);
    }
    writer__end_table(writer);
}

void section__hot(struct writer *writer, const struct study *study)
{
    static const struct column columns[] = {{.title = "Share"},
                                            {.title = "Function", .kind = COLUMN_NAME},
                                            {.title = "File", .kind = COLUMN_NAME},
                                            {.title = "Hottest line", .kind = COLUMN_NAME},
                                            {0}};
    const struct hot *hot = study->hot;

    if (!hot)
        return;
    writer__section(writer, "hot", "Hot", SECTION_HOT,
                    label__of("Shares of the processor time in user mode, from %s samples with "
                              "%s.%s",
                              section__figure(hot->samples, UNIT_COUNT).text,
                              section__setting(study->threads, study->size).text,
                              hot->samples < FEW_SAMPLES ? " So few give a rough picture." : "")
                        .text);
    writer__table(writer, columns, 1);
    for (guint i = 0; i < hot->functions->len; i++) {
        const struct hot_spot *spot = hot->functions->pdata[i];

        write_share(writer, spot, hot);
        writer__text(writer, spot->function ?: "(no symbol)");
        writer__text(writer, file_name(spot->file));
        writer__text(writer, spot->source ? place_of(spot->source, spot->line).text : NULL);
    }
    writer__end_table(writer);
    write_lines(writer, hot);
}

/* In lines, to the nearest hot one below the loop's start; UINT_MAX if its file has none. */
static unsigned distance_to_heat(const struct loop *loop, const struct hot *hot)
{
    unsigned least = G_MAXUINT;

    for (guint i = 0; hot && i < hot->lines->len; i++) {
        const struct hot_spot *spot = hot->lines->pdata[i];

        if (spot->line >= loop->line && g_str_equal(file_name(spot->source), file_name(loop->file)))
            least = MIN(least, spot->line - loop->line);
    }
    return least;
}

static int nearest_first(gconstpointer left, gconstpointer right, void *hot)
{
    unsigned a = distance_to_heat(*(struct loop *const *)left, hot);
    unsigned b = distance_to_heat(*(struct loop *const *)right, hot);

    return ORDER(a, b);
}

void section__loops(struct writer *writer, const struct study *study)
{
    static const struct column columns[] = {{.title = "Loop", .kind = COLUMN_NAME},
                                            {.title = "Vectorized", .kind = COLUMN_TEXT},
                                            {.title = "The compiler says", .kind = COLUMN_TEXT},
                                            {0}};
    g_autoptr(GPtrArray) loops = g_ptr_array_new();
    unsigned vectorized = 0;

    if (!study->loops)
        return;
    g_ptr_array_extend(loops, study->loops, NULL, NULL);
    for (guint i = 0; i < loops->len; i++)
        vectorized += ((struct loop *)loops->pdata[i])->vectorized;
    if (loops->len > MOST_LOOPS)
        g_ptr_array_sort_with_data(loops, nearest_first, study->hot);
    writer__section(writer, "loops", "Loops", SECTION_LOOPS,
                    label__of("With the study's flags, the compiler vectorized %u of %u loops. As "
                              "a rule, only an innermost loop can be.",
                              vectorized, loops->len)
                        .text);
    writer__table(writer, columns, 2);
    for (guint i = 0; i < MIN(loops->len, MOST_LOOPS); i++) {
        const struct loop *loop = loops->pdata[i];

        writer__text(writer, place_of(loop->file, loop->line).text);
        writer__text(writer, !loop->vectorized ? "no" : loop->missed ? "in part" : "yes");
        writer__text(writer, loop->vectorized ? loop->how : loop->why_not);
    }
    writer__end_table(writer);
    if (loops->len > MOST_LOOPS)
        writer__say(writer, TONE_NOTE,
                    "Those nearest the hot lines are shown; study.json has all.");
}
