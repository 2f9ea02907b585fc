/* study.json. docs/scale.md lists its fields. */
#include "scale/present.h"

#include "report/stream.h"
#include "scale/loops.h"

#include <math.h>

static void write_size(struct stream *stream, const char *key, uint64_t size)
{
    stream__count_if(stream, key, size, size);
}

static void write_quantity(struct stream *stream, const char *key, const char *quality_key,
                           struct quantity quantity)
{
    stream__real_if(stream, key, quantity.value, quantity.quality != QUALITY_UNKNOWN);
    stream__text(stream, quality_key, quality__name(quantity.quality));
}

static void write_trial(struct stream *stream, const void *element)
{
    const struct trial *trial = element;

    stream__count(stream, "threads", trial->threads);
    write_size(stream, "size", trial->size);
    for (int i = 0; i < RESOURCES; i++) {
        if (resource_kinds[i].unit == UNIT_SECONDS)
            stream__real(stream, resource_kinds[i].key, trial->used[i]);
        else
            stream__count(stream, resource_kinds[i].key, trial->used[i]);
    }
}

static void write_scatter(struct stream *stream, struct scatter times)
{
    stream__count(stream, "count", times.count);
    stream__real(stream, "mean_s", times.mean);
    stream__real(stream, "geometric_mean_s", times.geometric_mean);
    stream__real(stream, "deviation_s", times.deviation);
    stream__real(stream, "min_s", times.min);
    stream__real(stream, "max_s", times.max);
}

static void write_point(struct stream *stream, const void *element)
{
    const struct point *point = element;

    stream__count(stream, "threads", point->threads);
    write_size(stream, "size", point->size);
    write_scatter(stream, point->wall);
}

static void write_thread_point(struct stream *stream, const void *element)
{
    const struct point *point = element;

    write_point(stream, point);
    stream__real(stream, "speedup", point->speedup);
    stream__real(stream, "efficiency", point->efficiency);
    stream__flag(stream, "fitted", point->is_fitted);
}

static void write_cache(struct stream *stream, const void *element)
{
    stream__text(stream, "name", ((const struct cache *)element)->name);
    stream__count(stream, "bytes", ((const struct cache *)element)->bytes);
}

static void write_loop(struct stream *stream, const void *element)
{
    const struct loop *loop = element;

    stream__text(stream, "file", loop->file);
    stream__count(stream, "line", loop->line);
    stream__flag(stream, "vectorized", loop->vectorized);
    stream__text(stream, "how", loop->how);
    stream__text(stream, "why_not", loop->why_not);
}

static void write_spots(struct stream *stream, const char *key, const GPtrArray *spots,
                        uint64_t samples)
{
    stream__open(stream, key, '[');
    for (guint i = 0; i < spots->len; i++) {
        const struct hot_spot *spot = spots->pdata[i];

        stream__open(stream, NULL, '{');
        stream__text(stream, "function", spot->function);
        stream__text(stream, "file", spot->file);
        stream__text(stream, "source", spot->source);
        stream__count_if(stream, "line", spot->line, spot->source);
        stream__text(stream, "text", spot->text);
        stream__count(stream, "samples", spot->samples);
        stream__real(stream, "share", (double)spot->samples / samples);
        stream__close(stream, '}');
    }
    stream__close(stream, ']');
}

static void write_hot(struct stream *stream, const struct hot *hot)
{
    if (hot) {
        write_spots(stream, "hot_functions", hot->functions, hot->samples);
        write_spots(stream, "hot_lines", hot->lines, hot->samples);
    } else {
        stream__null(stream, "hot_functions");
        stream__null(stream, "hot_lines");
    }
}

static void write_counter(struct stream *stream, const void *element)
{
    const struct counter *counter = element;

    stream__text(stream, "name", counter->name);
    stream__count(stream, "value", counter->value);
    stream__flag(stream, "estimated", counter->is_scaled);
}

static void write_part(struct stream *stream, const void *element)
{
    const struct part *part = element;

    stream__text(stream, "name", part->name);
    stream__text(stream, "kind", part_kind__name(part->kind));
    stream__text(stream, "library", part->library);
    stream__text(stream, "source", part->source);
    stream__open(stream, "points", '[');
    for (guint i = 0; i < part->points->len; i++) {
        const struct part_point *point = &g_array_index(part->points, struct part_point, i);

        stream__open(stream, NULL, '{');
        stream__count(stream, "threads", point->threads);
        stream__count(stream, "team", point->team);
        stream__flag(stream, "has_workers", point->has_workers);
        write_quantity(stream, "calls", "calls_quality", point->calls);
        write_quantity(stream, "time_s", "time_quality", point->time);
        write_quantity(stream, "speedup", "speedup_quality", part__speedup(part, point->threads));
        write_quantity(stream, "lost_s", "lost_quality", part__lost(part, point->threads));
        write_quantity(stream, "imbalance", "imbalance_quality", point->imbalance);
        stream__close(stream, '}');
    }
    stream__close(stream, ']');
}

static void write_limit(struct stream *stream, const void *element)
{
    const struct limit *limit = element;

    stream__text(stream, "part", limit->part ? limit->part->name : NULL);
    stream__text(stream, "evidence", limit->evidence);
    stream__text(stream, "advice", limit->advice);
}

static void write_finding(struct stream *stream, const void *element)
{
    const struct finding *finding = element;

    stream__text(stream, "rule", finding->rule);
    stream__figure(stream, "lost", finding->lost);
    stream__text(stream, "evidence", finding->evidence);
    stream__text(stream, "advice", finding->advice);
}

static void write_failure(struct stream *stream, const void *element)
{
    const struct failure *failure = element;

    stream__text(stream, "what", failure->what);
    stream__text(stream, "command", failure->command);
    stream__text(stream, "cause", failure->cause);
    stream__text(stream, "output", failure->output);
    stream__count(stream, "times", failure->times);
}

static void write_omission(struct stream *stream, const void *element)
{
    stream__text(stream, "section", ((const struct omission *)element)->section);
    stream__text(stream, "reason", ((const struct omission *)element)->reason);
}

static void write_system(struct stream *stream, const struct study *study)
{
    const struct machine *machine = study->machine;
    const struct hpcc *hpcc = &study->hpcc;

    stream__open(stream, "system", '{');
    stream__text(stream, "host", machine->host);
    stream__text(stream, "cpu", machine->processor);
    stream__count(stream, "cores", machine->physical_cores);
    stream__count(stream, "hardware_threads", machine->cpus);
    stream__array(stream, "caches", machine->caches, write_cache);
    stream__count(stream, "memory_bytes", machine->memory_bytes);
    stream__text(stream, "kernel", machine->kernel);
    stream__text(stream, "compiler", study->compiler);
    stream__real(stream, "load", machine->load);
    stream__real(stream, "gflops_per_s", study->speed.gflops);
    stream__real(stream, "memory_bytes_per_s", study->speed.bytes_per_s);
    if (hpcc->ranks) {
        stream__open(stream, "hpcc", '{');
        stream__count(stream, "ranks", hpcc->ranks);
        stream__count(stream, "order", hpcc->order);
        stream__real(stream, "hpl_gflops_per_s", hpcc->hpl_gflops);
        stream__real(stream, "dgemm_gflops_per_s", hpcc->dgemm_gflops);
        stream__real(stream, "fft_gflops_per_s", hpcc->fft_gflops);
        stream__real(stream, "triad_bytes_per_s", hpcc->triad_bytes_per_s);
        stream__close(stream, '}');
    } else {
        stream__null(stream, "hpcc");
    }
    stream__close(stream, '}');
}

static void write_stability(struct stream *stream, const struct analysis *analysis)
{
    const struct bins *bins = &analysis->histogram;

    stream__open(stream, "stability", '{');
    write_point(stream, &analysis->stability);
    stream__flag(stream, "noisy", analysis->is_noisy);
    stream__open(stream, "histogram", '[');
    for (unsigned i = 0; i < bins->count; i++) {
        stream__open(stream, NULL, '{');
        stream__real(stream, "from_s", bins->from_s + i * bins->width_s);
        stream__real(stream, "to_s", bins->from_s + (i + 1) * bins->width_s);
        stream__count(stream, "count", bins->runs[i]);
        stream__close(stream, '}');
    }
    stream__close(stream, ']');
    stream__close(stream, '}');
}

static void write_fit(struct stream *stream, const char *key, const struct fit *fit)
{
    stream__real(stream, key, fit->result.value);
    stream__real(stream, "low", fit->result.low);
    stream__real(stream, "high", fit->result.high);
    stream__count(stream, "fitted_points", fit->points);
    stream__real(stream, "misfit", fit->misfit);
}

static void write_scaling(struct stream *stream, const struct analysis *analysis)
{
    double serial = analysis->amdahl.result.value;

    stream__open(stream, "thread_scaling", '{');
    stream__count(stream, "cores", analysis->study->cores);
    write_fit(stream, "serial_fraction", &analysis->amdahl);
    stream__real(stream, "amdahl_limit", fit__amdahl_speedup(serial, INFINITY));
    stream__real(stream, "amdahl_at_1024", fit__amdahl_speedup(serial, 1024));
    stream__real(stream, "gustafson_at_1024", fit__gustafson_speedup(serial, 1024));
    stream__array(stream, "points", analysis->by_threads, write_thread_point);
    stream__close(stream, '}');
    stream__open(stream, "size_scaling", '{');
    write_fit(stream, "exponent", &analysis->growth);
    stream__array(stream, "points", analysis->by_size, write_point);
    stream__close(stream, '}');
}

static void write_levels(struct stream *stream, const struct study *study)
{
    stream__open(stream, "levels", '[');
    for (int i = 0; i < LEVELS; i++) {
        const GArray *times = study->levels[i];

        if (!times->len)
            continue;
        stream__open(stream, NULL, '{');
        stream__text(stream, "level", level_names[i]);
        stream__count(stream, "threads", study->threads);
        write_size(stream, "size", study->level_size);
        write_scatter(stream, fit__scatter((double *)times->data, times->len));
        stream__close(stream, '}');
    }
    stream__close(stream, ']');
}

void present__json(const struct analysis *analysis, FILE *out)
{
    const struct study *study = analysis->study;
    struct stream *stream = &(struct stream){.out = out};

    stream__open(stream, NULL, '{');
    stream__text(stream, "program", study->design->program);
    stream__text(stream, "flags", study->flags);
    stream__count(stream, "started", study->started);
    stream__real(stream, "duration_s", study->duration_s);
    stream__flag(stream, "interrupted", study->interruption);
    stream__text(stream, "verdict", analysis->verdict);
    stream__real(stream, "serial_fraction", analysis->amdahl.result.value);
    stream__texts(stream, "warnings", study->warnings);
    stream__list(stream, "limits", analysis->limits, write_limit);
    stream__list(stream, "findings", study->advice ? study->advice->findings : NULL, write_finding);
    write_system(stream, study);
    write_stability(stream, analysis);
    write_scaling(stream, analysis);
    stream__list(stream, "parts", study->profiled_threads ? study->parts : NULL, write_part);
    write_hot(stream, study->hot);
    stream__array(stream, "counters", study->counters, write_counter);
    write_levels(stream, study);
    stream__list(stream, "loops", study->loops, write_loop);
    stream__array(stream, "runs", study->trials, write_trial);
    stream__list(stream, "failures", study->failures, write_failure);
    stream__list(stream, "left_out", study->omissions, write_omission);
    stream__close(stream, '}');
    fputc('\n', out);
}
