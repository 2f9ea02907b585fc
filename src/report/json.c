/* JSON for scripts. It is written piece by piece, since a tree of it all could be huge. */
#include "profile/amount.h"
#include "profile/costs.h"
#include "report/formats.h"
#include "report/mpi.h"

#include <jansson.h>
#include <math.h>

/* ASCII, since a terminal obeys some control characters that JSON lets through. */
#define DUMP_FLAGS (JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15))

static json_t *text(const char *string)
{
    g_autofree char *valid = string ? g_utf8_make_valid(string, -1) : NULL;

    return valid ? json_string(valid) : json_null();
}

static json_t *seconds(uint64_t ns)
{
    return json_real(ns / 1e9);
}

static json_t *count(uint64_t number)
{
    return json_integer(MIN(number, AMOUNT_MAX));
}

static json_t *real_or_null(double number, bool known)
{
    return known && isfinite(number) ? json_real(number) : json_null();
}

static void set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

/* NAME_s, NAME_quality and NAME_error_s. */
static void set_figure(json_t *object, const char *name, struct figure figure)
{
    bool known = figure.quality != QUALITY_UNKNOWN;
    char key[32];

    snprintf(key, sizeof(key), "%s_s", name);
    set(object, key, real_or_null(figure.ns / 1e9, known));
    snprintf(key, sizeof(key), "%s_quality", name);
    set(object, key, json_string(quality__name(figure.quality)));
    snprintf(key, sizeof(key), "%s_error_s", name);
    set(object, key, real_or_null(figure.error_ns / 1e9, figure.quality <= QUALITY_ESTIMATE));
}

static json_t *share(const struct summary *summary, struct figure figure)
{
    return real_or_null(figure__share(figure, summary->run_ns), true);
}

static json_t *histogram(const struct tally *tally)
{
    json_t *buckets = json_array();

    for (int i = 0; i < HISTOGRAM_BUCKETS; i++) {
        uint64_t to_ns = 1ULL << (HISTOGRAM_SHIFT + i);

        if (tally->histogram[i])
            json_array_append_new(
                buckets, json_pack("{soso so}", "from_s", seconds(i ? to_ns / 2 : 0), "to_s",
                                   real_or_null(to_ns / 1e9, i < HISTOGRAM_BUCKETS - 1), "calls",
                                   count(tally->histogram[i])));
    }
    return buckets;
}

static json_t *routine(const struct summary *summary, const struct routine_summary *row)
{
    const struct tally *tally = &row->tally;
    json_t *object = json_object();

    set(object, "name", text(row->routine->name));
    set(object, "library", text(summary->profile->libraries->pdata[row->routine->library]));
    set(object, "group", text(row->routine->group));
    set(object, "calls", count(tally->calls));
    set(object, "complete", json_boolean(row->complete));
    set_figure(object, "total", row->total);
    set_figure(object, "self", row->self);
    set_figure(object, "min", row->min);
    set_figure(object, "max", row->max);
    set(object, "share", share(summary, row->run_total));
    set(object, "own_calls", count(row->program_calls));
    set(object, "library_calls", count(tally->library_calls));
    set(object, "unplaced_calls", count(tally->unplaced_calls));
    set(object, "timed_calls", count(tally->timed_calls));
    set(object, "in_progress", count(tally->in_progress));
    set(object, "missed_calls", count(tally->missed_calls));
    set(object, "sampled_calls", count(tally->sampled_calls));
    set(object, "sampled_s", seconds(tally->sampled_total.ns));
    set(object, "overhead_s", seconds(tally->overhead_ns));
    set(object, "histogram", histogram(tally));
    set(object, "flops", json_null());
    set(object, "bytes", json_null());
    return object;
}

static json_t *libraries(const struct summary *summary)
{
    json_t *all = json_array();

    for (unsigned i = 0; i < summary->libraries->len; i++) {
        const struct library_summary *row = summary->libraries->pdata[i];
        json_t *object = json_pack("{so}", "path", text(row->path));

        set(object, "share", share(summary, row->time));
        set_figure(object, "time", row->time);
        set_figure(object, "untied", row->untied);
        set_figure(object, "workers", row->workers);
        json_array_append_new(all, object);
    }
    return all;
}

static json_t *gaps(const struct summary *summary)
{
    const struct profile *profile = summary->profile;
    const GPtrArray *groups = gaps__groups(summary->gaps);
    json_t *all = json_array();

    for (unsigned i = 0; i < groups->len; i++) {
        const struct gap_group *group = groups->pdata[i];
        const struct gap *gap = &group->gap;
        const struct routine *named =
            gap->routine == PROFILE_NONE ? NULL : profile->routines->pdata[gap->routine];
        json_t *object = json_pack("{ss}", "reason", gap_reason__name(gap->reason));

        set(object, "routine", text(named ? named->name : NULL));
        set(object, "library",
            text(gap->library == PROFILE_NONE ? NULL : profile->libraries->pdata[gap->library]));
        set(object, "from_s", seconds(gap->from_ns));
        set(object, "length_s", seconds(gap->length_ns));
        set(object, "sampled", json_boolean(gap->sampled));
        set(object, "processes", count(group->processes));
        json_array_append_new(all, object);
    }
    return all;
}

static json_t *costs(struct fixed_costs fixed)
{
    json_t *object = json_object();

    set(object, "delay_s", seconds(fixed.delay_ns));
    set(object, "arm_s", seconds(fixed.arm_ns));
    set(object, "leave_s", seconds(fixed.leave_ns));
    set(object, "exec_s", seconds(fixed.exec_ns));
    set(object, "copied_bytes", count(fixed.copied_bytes));
    set(object, "probes", count(fixed.probes));
    set(object, "outside_s", seconds(fixed.outside_ns));
    set(object, "loader_cpu_s", seconds(fixed.loader_cpu_ns));
    return object;
}

static json_t *run_object(const struct run *run)
{
    json_t *object = json_object(), *notes = json_array();

    for (unsigned i = 0; i < run->notes->len; i++)
        json_array_append_new(notes, text(run->notes->pdata[i]));
    set(object, "host", text(run->host));
    set(object, "subject", text(run->subject));
    set(object, "targets", text(run->targets));
    set(object, "backend", text(run->backend));
    set(object, "started", json_integer(run->started));
    set(object, "wall_s", seconds(run->wall_ns));
    set(object, "overhead_limit", real_or_null(run->overhead_limit, run->overhead_limit > 0));
    set(object, "cost_limit_s", real_or_null(run->cost_limit_s, run->cost_limit_s > 0));
    set(object, "call_cost_s", seconds(run->call_cost_ns));
    set(object, "sample_period_s", real_or_null(run->sample_ns / 1e9, run->sample_ns));
    set(object, "costs", costs(run->costs));
    set(object, "notes", notes);
    return object;
}

/* Each of these takes over its JSON value. */

static void write_element(json_t *value, unsigned index, FILE *out)
{
    fputs(index ? ",\n" : "\n", out);
    json_dumpf(value, out, DUMP_FLAGS);
    json_decref(value);
}

/* Leaves the object open, after its routines. */
static void open_object(json_t *fields, const struct summary *summary, FILE *out)
{
    fputc('{', out);
    json_dumpf(fields, out, DUMP_FLAGS | JSON_EMBED);
    json_decref(fields);
    fputs(",\"routines\":[", out);
    for (unsigned i = 0; i < summary->routines->len; i++)
        write_element(routine(summary, summary->routines->pdata[i]), i, out);
    fputc(']', out);
}

static void write_thread(const struct summary *of_process, const struct process *process,
                         const struct thread *thread, FILE *out)
{
    struct summary *summary = summary__of_thread(of_process, process, thread);
    json_t *fields = json_object();

    set(fields, "tid", thread->tid ? json_integer(thread->tid) : json_null());
    set(fields, "count", count(thread->count));
    set(fields, "worker", json_boolean(summary->workers));
    set(fields, "run_s", seconds(thread->run_ns));
    open_object(fields, summary, out);
    fputc('}', out);
    summary__free(summary);
}

/* What the whole and each process have alike. */
static void set_totals(json_t *fields, const struct summary *summary)
{
    set(fields, "overhead_s", seconds(summary->overhead_ns));
    set(fields, "run_s", seconds(summary->run_ns));
    set_figure(fields, "outside", summary->outside);
    set(fields, "outside_share", share(summary, summary->outside));
    set(fields, "lost_calls", count(summary->lost_calls));
    set(fields, "lost_threads", count(summary->lost_threads));
    set(fields, "complete", json_boolean(gaps__worst(summary->gaps) == COVERAGE_FULL));
    set(fields, "gaps", gaps(summary));
    set(fields, "libraries", libraries(summary));
}

static void write_process(const struct summary *whole, const struct process *process, FILE *out)
{
    struct summary *summary = summary__of_process(whole, process);
    json_t *fields = json_object();

    set(fields, "pid", process->pid ? json_integer(process->pid) : json_null());
    set(fields, "count", count(process->count));
    set(fields, "run", count(process->run));
    set(fields, "comm", text(process->comm));
    set(fields, "host", text(process->host));
    set(fields, "rank", process->rank >= 0 ? json_integer(process->rank) : json_null());
    set(fields, "job", text(process->job));
    set_totals(fields, summary);
    open_object(fields, summary, out);
    fputs(",\"threads\":[", out);
    for (unsigned i = 0; i < process->threads->len; i++) {
        fputs(i ? ",\n" : "\n", out);
        write_thread(summary, process, process->threads->pdata[i], out);
    }
    fputs("]}", out);
    summary__free(summary);
}

void json__write(const struct summary *summary, const struct report_options *options, FILE *out)
{
    const struct profile *profile = summary->profile;
    json_t *fields = json_object();

    (void)options;
    set(fields, "wall_s", seconds(summary->wall_ns));
    set_totals(fields, summary);
    set(fields, "costs", costs(costs__fixed(profile)));
    set(fields, "mpi", mpi_json__build(summary));
    open_object(fields, summary, out);
    fputs(",\"runs\":[", out);
    for (unsigned i = 0; i < profile->runs->len; i++)
        write_element(run_object(profile->runs->pdata[i]), i, out);
    fputs("],\"processes\":[", out);
    for (unsigned i = 0; i < profile->processes->len && !ferror(out); i++) {
        fputs(i ? ",\n" : "\n", out);
        write_process(summary, profile->processes->pdata[i], out);
    }
    fputs("]}\n", out);
}
