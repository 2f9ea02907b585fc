/* The order of the sections, and those on the study as a whole. */
#include "scale/present.h"

#include "scale/sections.h"

#include <math.h>

#define MOST_FAILURES 10
#define MOST_FINDINGS 5

static void write_tiles(const struct analysis *analysis, GString *out)
{
    const struct point *widest = analysis->widest;
    const struct scatter *runs = &analysis->stability.wall;
    struct interval serial = analysis->amdahl.result;

    g_string_append(out, "<div class=\"tiles\">");
    if (widest) {
        document__tile(out, "Speed-up", quantity__of(widest->speedup, UNIT_NUMBER, QUALITY_EXACT),
                       label__of("with %u threads, %s efficient", widest->threads,
                                 section__figure(widest->efficiency, UNIT_SHARE).text)
                           .text);
        document__tile(out, "Serial fraction",
                       quantity__of(serial.value, UNIT_SHARE, QUALITY_ESTIMATE),
                       label__of("from %s to %s", section__figure(serial.low, UNIT_SHARE).text,
                                 section__figure(serial.high, UNIT_SHARE).text)
                           .text);
    }
    if (analysis->growth.result.value >= 0)
        document__tile(out, "Size exponent",
                       quantity__of(analysis->growth.result.value, UNIT_NUMBER, QUALITY_ESTIMATE),
                       label__of("over %zu sizes", analysis->growth.points).text);
    document__tile(out, "Noise",
                   quantity__of(runs->deviation / runs->mean, UNIT_SHARE, QUALITY_EXACT),
                   label__of("deviation over %zu runs", runs->count).text);
    g_string_append(out, "</div>");
}

static void write_overview(struct writer *writer, const struct analysis *analysis)
{
    const struct study *study = analysis->study;
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(study->started);
    g_autofree char *date = g_date_time_format(time, "%F %R UTC");

    writer__title(writer, label__of("Scaling study of %s", study->design->program).text,
                  label__of("On %s, %s; %u timed runs, %s in all", study->machine->host, date,
                            study->trials->len,
                            section__figure(study->duration_s, UNIT_SECONDS).text)
                      .text,
                  analysis->verdict);
    if (writer->document)
        write_tiles(analysis, writer->document->body);
    if (study->interruption)
        writer__say(writer, TONE_WARNING,
                    "The study was interrupted. This is what it had by then.");
    if (study->failures->len)
        writer__say(
            writer, TONE_WARNING,
            "Some builds or runs failed. They are listed at the end, and are in no figure.");
    for (guint i = 0; i < study->warnings->len; i++)
        writer__say(writer, TONE_WARNING, "%s", (char *)study->warnings->pdata[i]);
}

static void write_advice(struct writer *writer, const struct analysis *analysis)
{
    const struct advice *advice = analysis->study->advice;

    if (!analysis->limits->len && !(advice && (advice->findings->len || advice->failures->len)))
        return;
    writer__section(writer, "advice", "Advice", "What holds it back", "The worst comes first.");
    for (guint i = 0; i < analysis->limits->len; i++) {
        const struct limit *limit = analysis->limits->pdata[i];

        writer__fact(writer, "Scaling", "%s", limit->evidence);
        writer__fact(writer, "Advice", "%s", limit->advice);
        writer__end_facts(writer);
    }
    for (guint i = 0; advice && i < MIN(advice->findings->len, MOST_FINDINGS); i++) {
        const struct finding *finding = advice->findings->pdata[i];

        writer__fact(writer, "Finding", "%s (%s). %s", finding->title, finding->rule,
                     finding->evidence);
        writer__fact(writer, "Advice", "%s", finding->advice);
        writer__end_facts(writer);
    }
    if (advice && advice->findings->len > MOST_FINDINGS)
        writer__say(writer, TONE_NOTE, "study.json has all %u findings.", advice->findings->len);
    for (guint i = 0; advice && i < advice->failures->len; i++)
        writer__say(writer, TONE_WARNING, "A rule failed: %s", (char *)advice->failures->pdata[i]);
}

static void write_speeds(struct writer *writer, const struct study *study)
{
    const struct hpcc *hpcc = &study->hpcc;

    if (!isnan(study->speed.gflops))
        writer__fact(writer, "Measured",
                     "%s GFLOP/s at best, and %s GB/s from memory (triad), with %s",
                     section__figure(study->speed.gflops, UNIT_NUMBER).text,
                     section__figure(study->speed.bytes_per_s / 1e9, UNIT_NUMBER).text,
                     section__setting(study->machine->cores, 0).text);
    if (hpcc->ranks)
        writer__fact(writer, "HPCC",
                     "HPL %s, DGEMM %s and FFT %s GFLOP/s, and STREAM triad %s GB/s, on %u ranks. "
                     "The order is only %u, so caches may help the triad.",
                     section__figure(hpcc->hpl_gflops, UNIT_NUMBER).text,
                     section__figure(hpcc->dgemm_gflops, UNIT_NUMBER).text,
                     section__figure(hpcc->fft_gflops, UNIT_NUMBER).text,
                     section__figure(hpcc->triad_bytes_per_s / 1e9, UNIT_NUMBER).text, hpcc->ranks,
                     hpcc->order);
    if (quantity__extent(study->flops) > 0)
        writer__fact(writer, "Program", "%s GFLOP/s in library calls over the whole run, with %s",
                     quantity__text(quantity__of(study->flops.value / study->profiled_s / 1e9,
                                                 UNIT_NUMBER, study->flops.quality))
                         .text,
                     section__setting(study->profiled_threads, 0).text);
}

static void write_system(struct writer *writer, const struct study *study)
{
    const struct machine *machine = study->machine;
    g_autoptr(GString) caches = g_string_new(NULL);
    g_autofree char *run = design__run_command(study->design, study->threads, study->size);

    for (guint i = 0; i < machine->caches->len; i++) {
        const struct cache *cache = &g_array_index(machine->caches, struct cache, i);

        g_string_append_printf(caches, "%s%s %s", i ? ", " : "", cache->name,
                               unit__text(UNIT_BYTES, cache->bytes).text);
    }
    writer__section(writer, "system", "System", "System", "Where and how the program ran.");
    writer__fact(writer, "CPU", "%s; cores: %u, hardware threads: %u; load at the start: %.2f",
                 machine->processor, machine->physical_cores, machine->cpus, machine->load);
    writer__fact(writer, "Caches", "%s", caches->len ? caches->str : "not known");
    writer__fact(writer, "Memory", "%s", unit__text(UNIT_BYTES, machine->memory_bytes).text);
    writer__fact(writer, "Kernel", "%s", machine->kernel);
    writer__fact(writer, "Compiler", "%s", study->compiler ?: "not named in the program's file");
    if (study->flags)
        writer__fact(writer, "Flags", "%s", study->flags);
    writer__fact(writer, "Command", "%s", run);
    write_speeds(writer, study);
    writer__end_facts(writer);
}

static void write_gaps(struct writer *writer, const struct study *study)
{
    if (study->omissions->len)
        writer__section(writer, "left-out", "Left out", "Left out", "What this study lacks.");
    for (guint i = 0; i < study->omissions->len; i++) {
        const struct omission *omission = study->omissions->pdata[i];

        writer__fact(writer,
                     writer->document ? omission->section
                                      : label__of("%-20s", omission->section).text,
                     "%s", omission->reason);
    }
    writer__end_facts(writer);
    if (study->failures->len)
        writer__section(writer, "failures", "Failures", "Failures", "None is in any figure.");
    for (guint i = 0; i < MIN(study->failures->len, MOST_FAILURES); i++) {
        const struct failure *failure = study->failures->pdata[i];

        writer__say(writer, TONE_PLAIN, "%s %s%s:", failure->what, failure->cause,
                    failure->times > 1 ? label__of(" (%u times)", failure->times).text : "");
        writer__verbatim(writer, "$ ", failure->command);
        writer__verbatim(writer, "  ", failure->output);
    }
    if (study->failures->len > MOST_FAILURES)
        writer__say(writer, TONE_NOTE, "study.json has all %u.", study->failures->len);
}

static void write_all(struct writer *writer, const struct analysis *analysis)
{
    write_overview(writer, analysis);
    write_advice(writer, analysis);
    section__threads(writer, analysis);
    section__parts(writer, analysis->study);
    section__sizes(writer, analysis);
    section__stability(writer, analysis);
    section__hot(writer, analysis->study);
    section__levels(writer, analysis->study);
    section__loops(writer, analysis->study);
    section__resources(writer, analysis);
    write_system(writer, analysis->study);
    write_gaps(writer, analysis->study);
    writer__say(writer, TONE_NOTE,
                "~ marks an estimate, ≥ and ≤ a bound, and ? what is not known.");
}

void present__text(const struct analysis *analysis, int width, FILE *out)
{
    write_all(&(struct writer){.page = page__on(out, width)}, analysis);
}

void present__html(const struct analysis *analysis, FILE *out)
{
    struct writer writer = {.document = document__new()};

    write_all(&writer, analysis);
    document__finish(writer.document, "scaling study", analysis->study->design->program, out);
}
