/* study.json. docs/scale.md lists its fields. */
#include "scale/present.h"

#include "report/stream.h"
#include "scale/loops.h"

#include <math.h>

static void write_real(struct stream *json, const char *key, double value)
{
    stream__real_if(json, key, value, true);
}

static void write_size(struct stream *json, const char *key, uint64_t size)
{
    stream__count_if(json, key, size, size);
}

static void write_quantity(struct stream *json, const char *key, const char *quality_key,
                           struct quantity quantity)
{
    stream__real_if(json, key, quantity.value, quantity.quality != QUALITY_UNKNOWN);
    stream__text(json, quality_key, quality__name(quantity.quality));
}

typedef void member_writer(struct stream *json, const void *element, const struct study *study);

/* Each writes an array of objects, or null if `list` is NULL. */
static void write_list(struct stream *json, const char *key, const GPtrArray *list,
                       member_writer *write_members, const struct study *study)
{
    if (!list) {
        stream__null(json, key);
        return;
    }
    stream__open(json, key, '[');
    for (guint i = 0; i < list->len; i++) {
        stream__open(json, NULL, '{');
        write_members(json, list->pdata[i], study);
        stream__close(json, '}');
    }
    stream__close(json, ']');
}

static void write_array(struct stream *json, const char *key, GArray *array,
                        member_writer *write_members)
{
    g_autoptr(GPtrArray) list = array ? g_ptr_array_new() : NULL;

    for (guint i = 0; array && i < array->len; i++)
        g_ptr_array_add(list, array->data + i * g_array_get_element_size(array));
    write_list(json, key, list, write_members, NULL);
}

#define MEMBERS(name)                                                                              \
    static void name(struct stream *json, const void *element,                                     \
                     const struct study *study G_GNUC_UNUSED)

MEMBERS(of_trial)
{
    const struct trial *trial = element;

    stream__count(json, "threads", trial->threads);
    write_size(json, "size", trial->size);
    for (int i = 0; i < RESOURCES; i++) {
        if (resource_kinds[i].unit == UNIT_SECONDS)
            write_real(json, resource_kinds[i].key, trial->used[i]);
        else
            stream__count(json, resource_kinds[i].key, trial->used[i]);
    }
}

static void write_scatter(struct stream *json, struct scatter times)
{
    stream__count(json, "count", times.count);
    write_real(json, "mean_s", times.mean);
    write_real(json, "geometric_mean_s", times.geometric_mean);
    write_real(json, "deviation_s", times.deviation);
    write_real(json, "min_s", times.min);
    write_real(json, "max_s", times.max);
}

MEMBERS(of_point)
{
    const struct point *point = element;

    stream__count(json, "threads", point->threads);
    write_size(json, "size", point->size);
    write_scatter(json, point->wall);
}

MEMBERS(of_thread_point)
{
    const struct point *point = element;

    of_point(json, point, NULL);
    write_real(json, "speedup", point->speedup);
    write_real(json, "efficiency", point->efficiency);
    stream__flag(json, "fitted", point->is_fitted);
}

MEMBERS(of_cache)
{
    stream__text(json, "name", ((const struct cache *)element)->name);
    stream__count(json, "bytes", ((const struct cache *)element)->bytes);
}

MEMBERS(of_loop)
{
    const struct loop *loop = element;

    stream__text(json, "file", loop->file);
    stream__count(json, "line", loop->line);
    stream__flag(json, "vectorized", loop->vectorized);
    stream__text(json, "how", loop->how);
    stream__text(json, "why_not", loop->why_not);
}

MEMBERS(of_spot)
{
    const struct hot_spot *spot = element;

    stream__text(json, "function", spot->function);
    stream__text(json, "file", spot->file);
    stream__text(json, "source", spot->source);
    stream__count_if(json, "line", spot->line, spot->source);
    stream__text(json, "text", spot->text);
    stream__count(json, "samples", spot->samples);
    write_real(json, "share", (double)spot->samples / study->hot->samples);
}

MEMBERS(of_counter)
{
    const struct counter *counter = element;

    stream__text(json, "name", counter->name);
    stream__count(json, "value", counter->value);
    stream__flag(json, "estimated", counter->is_scaled);
}

MEMBERS(of_part)
{
    const struct part *part = element;

    stream__text(json, "name", part->name);
    stream__text(json, "kind", part_kind__name(part->kind));
    stream__text(json, "library", part->library);
    stream__text(json, "source", part->source);
    stream__open(json, "points", '[');
    for (guint i = 0; i < part->points->len; i++) {
        const struct part_point *point = &g_array_index(part->points, struct part_point, i);

        stream__open(json, NULL, '{');
        stream__count(json, "threads", point->threads);
        stream__count(json, "team", point->team);
        stream__flag(json, "has_workers", point->has_workers);
        write_quantity(json, "calls", "calls_quality", point->calls);
        write_quantity(json, "time_s", "time_quality", point->time);
        write_quantity(json, "speedup", "speedup_quality", part__speedup(part, point->threads));
        write_quantity(json, "lost_s", "lost_quality", part__lost(part, point->threads));
        write_quantity(json, "imbalance", "imbalance_quality", point->imbalance);
        stream__close(json, '}');
    }
    stream__close(json, ']');
}

MEMBERS(of_limit)
{
    const struct limit *limit = element;

    stream__text(json, "part", limit->part ? limit->part->name : NULL);
    stream__text(json, "evidence", limit->evidence);
    stream__text(json, "advice", limit->advice);
}

MEMBERS(of_finding)
{
    const struct finding *finding = element;

    stream__text(json, "rule", finding->rule);
    stream__figure(json, "lost", finding->lost);
    stream__text(json, "evidence", finding->evidence);
    stream__text(json, "advice", finding->advice);
}

MEMBERS(of_failure)
{
    const struct failure *failure = element;

    stream__text(json, "what", failure->what);
    stream__text(json, "command", failure->command);
    stream__text(json, "cause", failure->cause);
    stream__text(json, "output", failure->output);
    stream__count(json, "times", failure->times);
}

MEMBERS(of_omission)
{
    stream__text(json, "section", ((const struct omission *)element)->section);
    stream__text(json, "reason", ((const struct omission *)element)->reason);
}

static void write_system(struct stream *json, const struct study *study)
{
    const struct machine *machine = study->machine;
    const struct hpcc *hpcc = &study->hpcc;

    stream__open(json, "system", '{');
    stream__text(json, "host", machine->host);
    stream__text(json, "cpu", machine->processor);
    stream__count(json, "cores", machine->physical_cores);
    stream__count(json, "hardware_threads", machine->cpus);
    write_array(json, "caches", machine->caches, of_cache);
    stream__count(json, "memory_bytes", machine->memory_bytes);
    stream__text(json, "kernel", machine->kernel);
    stream__text(json, "compiler", study->compiler);
    write_real(json, "load", machine->load);
    write_real(json, "gflops_per_s", study->speed.gflops);
    write_real(json, "memory_bytes_per_s", study->speed.bytes_per_s);
    if (hpcc->ranks) {
        stream__open(json, "hpcc", '{');
        stream__count(json, "ranks", hpcc->ranks);
        stream__count(json, "order", hpcc->order);
        write_real(json, "hpl_gflops_per_s", hpcc->hpl_gflops);
        write_real(json, "dgemm_gflops_per_s", hpcc->dgemm_gflops);
        write_real(json, "fft_gflops_per_s", hpcc->fft_gflops);
        write_real(json, "triad_bytes_per_s", hpcc->triad_bytes_per_s);
        stream__close(json, '}');
    } else {
        stream__null(json, "hpcc");
    }
    stream__close(json, '}');
}

static void write_stability(struct stream *json, const struct analysis *analysis)
{
    const struct bins *bins = &analysis->histogram;

    stream__open(json, "stability", '{');
    of_point(json, &analysis->stability, NULL);
    stream__flag(json, "noisy", analysis->is_noisy);
    stream__open(json, "histogram", '[');
    for (unsigned i = 0; i < bins->count; i++) {
        stream__open(json, NULL, '{');
        write_real(json, "from_s", bins->from_s + i * bins->width_s);
        write_real(json, "to_s", bins->from_s + (i + 1) * bins->width_s);
        stream__count(json, "count", bins->runs[i]);
        stream__close(json, '}');
    }
    stream__close(json, ']');
    stream__close(json, '}');
}

static void write_fit(struct stream *json, const char *key, const struct fit *fit)
{
    write_real(json, key, fit->result.value);
    write_real(json, "low", fit->result.low);
    write_real(json, "high", fit->result.high);
    stream__count(json, "fitted_points", fit->points);
    write_real(json, "misfit", fit->misfit);
}

static void write_scaling(struct stream *json, const struct analysis *analysis)
{
    double serial = analysis->amdahl.result.value;

    stream__open(json, "thread_scaling", '{');
    stream__count(json, "cores", analysis->study->cores);
    write_fit(json, "serial_fraction", &analysis->amdahl);
    write_real(json, "amdahl_limit", fit__amdahl_speedup(serial, INFINITY));
    write_real(json, "amdahl_at_1024", fit__amdahl_speedup(serial, 1024));
    write_real(json, "gustafson_at_1024", fit__gustafson_speedup(serial, 1024));
    write_array(json, "points", analysis->by_threads, of_thread_point);
    stream__close(json, '}');
    stream__open(json, "size_scaling", '{');
    write_fit(json, "exponent", &analysis->growth);
    write_array(json, "points", analysis->by_size, of_point);
    stream__close(json, '}');
}

static void write_levels(struct stream *json, const struct study *study)
{
    stream__open(json, "levels", '[');
    for (int i = 0; i < LEVELS; i++) {
        const GArray *times = study->levels[i];

        if (!times->len)
            continue;
        stream__open(json, NULL, '{');
        stream__text(json, "level", level_names[i]);
        stream__count(json, "threads", study->threads);
        write_size(json, "size", study->level_size);
        write_scatter(json, fit__scatter((double *)times->data, times->len));
        stream__close(json, '}');
    }
    stream__close(json, ']');
}

void present__json(const struct analysis *analysis, FILE *out)
{
    const struct study *study = analysis->study;
    struct stream *json = &(struct stream){.out = out};

    stream__open(json, NULL, '{');
    stream__text(json, "program", study->design->program);
    stream__text(json, "flags", study->flags);
    stream__count(json, "started", study->started);
    write_real(json, "duration_s", study->duration_s);
    stream__flag(json, "interrupted", study->interruption);
    stream__text(json, "verdict", analysis->verdict);
    write_real(json, "serial_fraction", analysis->amdahl.result.value);
    stream__open(json, "warnings", '[');
    for (guint i = 0; i < study->warnings->len; i++)
        stream__text(json, NULL, study->warnings->pdata[i]);
    stream__close(json, ']');
    write_list(json, "limits", analysis->limits, of_limit, study);
    write_list(json, "findings", study->advice ? study->advice->findings : NULL, of_finding, study);
    write_system(json, study);
    write_stability(json, analysis);
    write_scaling(json, analysis);
    write_list(json, "parts", study->profiled_threads ? study->parts : NULL, of_part, study);
    write_list(json, "hot_functions", study->hot ? study->hot->functions : NULL, of_spot, study);
    write_list(json, "hot_lines", study->hot ? study->hot->lines : NULL, of_spot, study);
    write_array(json, "counters", study->counters, of_counter);
    write_levels(json, study);
    write_list(json, "loops", study->loops, of_loop, study);
    write_array(json, "runs", study->trials, of_trial);
    write_list(json, "failures", study->failures, of_failure, study);
    write_list(json, "left_out", study->omissions, of_omission, study);
    stream__close(json, '}');
    fputc('\n', out);
}
