/* JSON for scripts. */
#include "profile/costs.h"
#include "profile/timeline.h"
#include "report/formats.h"
#include "report/json_parts.h"
#include "report/mpi.h"

#define TIMELINE_STEPS 200

static void write_share(struct stream *stream, const char *key, const struct summary *summary,
                        struct figure figure)
{
    stream__real(stream, key, figure__share(figure, summary->run_ns));
}

static void write_histogram(struct stream *stream, const struct tally *tally)
{
    stream__open(stream, "histogram", '[');
    for (int i = 0; i < HISTOGRAM_BUCKETS; i++) {
        uint64_t to_ns = 1ULL << (HISTOGRAM_SHIFT + i);

        if (!tally->histogram[i])
            continue;
        stream__open(stream, NULL, '{');
        stream__seconds(stream, "from_s", i ? to_ns / 2 : 0);
        stream__seconds_if(stream, "to_s", to_ns, i < HISTOGRAM_BUCKETS - 1);
        stream__count(stream, "calls", tally->histogram[i]);
        stream__close(stream, '}');
    }
    stream__close(stream, ']');
}

static void write_routine(struct stream *stream, const struct summary *summary,
                          const struct routine_summary *row)
{
    const struct tally *tally = &row->tally;
    enum quality of_bytes = work__bytes_quality(row);

    json_parts__name(stream, summary->profile, row->routine);
    stream__text(stream, "group", row->routine->group);
    stream__count(stream, "calls", tally->calls);
    stream__flag(stream, "complete", row->complete);
    stream__figure(stream, "total", row->total);
    stream__figure(stream, "self", row->self);
    stream__figure(stream, "min", row->min);
    stream__figure(stream, "max", row->max);
    write_share(stream, "share", summary, row->run_total);
    stream__count(stream, "own_calls", row->program_calls);
    stream__count(stream, "library_calls", tally->library_calls);
    stream__count(stream, "unplaced_calls", tally->unplaced_calls);
    stream__count(stream, "timed_calls", tally->timed_calls);
    stream__count(stream, "in_progress", tally->in_progress);
    stream__count(stream, "missed_calls", tally->missed_calls);
    stream__count(stream, "sampled_calls", tally->sampled_calls);
    stream__count(stream, "sized_calls", tally->sized_calls);
    stream__seconds(stream, "sampled_s", tally->sampled_total.ns);
    stream__seconds(stream, "overhead_s", tally->overhead_ns);
    stream__work(stream, work__of_routine(row));
    stream__count_if(stream, "bytes", tally->bytes, of_bytes != QUALITY_UNKNOWN);
    stream__text(stream, "bytes_quality", quality__name(of_bytes));
    write_histogram(stream, tally);
}

/* `breakdown` is NULL below the top level. */
static void write_routines(struct stream *stream, const struct summary *summary,
                           const struct breakdown *breakdown)
{
    stream__open(stream, "routines", '[');
    for (unsigned i = 0; i < summary->routines->len; i++) {
        const struct routine_summary *row = summary->routines->pdata[i];

        stream__open(stream, NULL, '{');
        write_routine(stream, summary, row);
        if (breakdown)
            json_parts__write(stream, summary->profile, &breakdown->parts[row->tally.routine]);
        stream__close(stream, '}');
    }
    stream__close(stream, ']');
}

static void write_libraries(struct stream *stream, const struct summary *summary)
{
    stream__open(stream, "libraries", '[');
    for (unsigned i = 0; i < summary->libraries->len; i++) {
        const struct library_summary *row = summary->libraries->pdata[i];

        stream__open(stream, NULL, '{');
        stream__text(stream, "path", row->path);
        write_share(stream, "share", summary, row->time);
        stream__figure(stream, "time", row->time);
        stream__figure(stream, "untied", row->untied);
        stream__figure(stream, "workers", row->workers);
        stream__close(stream, '}');
    }
    stream__close(stream, ']');
}

static void write_gaps(struct stream *stream, const struct summary *summary)
{
    const struct profile *profile = summary->profile;
    const GPtrArray *groups = gaps__groups(summary->gaps);

    stream__open(stream, "gaps", '[');
    for (unsigned i = 0; i < groups->len; i++) {
        const struct gap_group *group = groups->pdata[i];
        const struct gap *gap = &group->gap;
        const struct routine *named =
            gap->routine == PROFILE_NONE ? NULL : profile->routines->pdata[gap->routine];

        stream__open(stream, NULL, '{');
        stream__text(stream, "reason", gap_reason__name(gap->reason));
        stream__text(stream, "routine", named ? named->name : NULL);
        stream__text(stream, "library",
                     gap->library == PROFILE_NONE ? NULL : profile->libraries->pdata[gap->library]);
        stream__seconds(stream, "from_s", gap->from_ns);
        stream__seconds(stream, "length_s", gap->length_ns);
        stream__flag(stream, "sampled", gap->sampled);
        stream__count(stream, "processes", group->processes);
        stream__close(stream, '}');
    }
    stream__close(stream, ']');
}

static void write_costs(struct stream *stream, struct fixed_costs fixed)
{
    stream__open(stream, "costs", '{');
    stream__seconds(stream, "delay_s", fixed.delay_ns);
    stream__seconds(stream, "arm_s", fixed.arm_ns);
    stream__seconds(stream, "leave_s", fixed.leave_ns);
    stream__seconds(stream, "exec_s", fixed.exec_ns);
    stream__count(stream, "copied_bytes", fixed.copied_bytes);
    stream__count(stream, "probes", fixed.probes);
    stream__seconds(stream, "outside_s", fixed.outside_ns);
    stream__seconds(stream, "loader_cpu_s", fixed.loader_cpu_ns);
    stream__close(stream, '}');
}

static void write_run(struct stream *stream, const void *element)
{
    const struct run *run = element;

    stream__text(stream, "host", run->host);
    stream__text(stream, "subject", run->subject);
    stream__text(stream, "targets", run->targets);
    stream__text(stream, "backend", run->backend);
    stream__value(stream, "started", json_integer(run->started));
    stream__seconds(stream, "wall_s", run->wall_ns);
    stream__real_if(stream, "overhead_limit", run->overhead_limit, run->overhead_limit > 0);
    stream__real_if(stream, "cost_limit_s", run->cost_limit_s, run->cost_limit_s > 0);
    stream__seconds(stream, "call_cost_s", run->call_cost_ns);
    stream__seconds_if(stream, "sample_period_s", run->sample_ns, run->sample_ns);
    write_costs(stream, run->costs);
    stream__texts(stream, "notes", run->notes);
}

static void write_timeline(struct stream *stream, const struct profile *profile)
{
    struct timeline *timeline = timeline__new(profile, TIMELINE_STEPS);

    stream__open(stream, "timeline", '{');
    stream__seconds_if(stream, "step_s", timeline->step_ns, timeline->steps);
    stream__open(stream, "libraries", '[');
    for (unsigned i = 0; i < timeline->rows->len; i++) {
        const struct timeline_row *row = timeline->rows->pdata[i];

        stream__open(stream, NULL, '{');
        stream__text(stream, "path", profile->libraries->pdata[row->library]);
        stream__open(stream, "time_s", '[');
        for (unsigned step = 0; step < timeline->steps; step++)
            stream__seconds(stream, NULL, row->ns[step]);
        stream__close(stream, ']');
        stream__open(stream, "estimated", '[');
        for (unsigned step = 0; step < timeline->steps; step++)
            stream__flag(stream, NULL, row->estimated[step]);
        stream__close(stream, ']');
        stream__close(stream, '}');
    }
    stream__close(stream, ']');
    stream__close(stream, '}');
    timeline__free(timeline);
}

static void write_thread(struct stream *stream, const struct summary *of_process,
                         const struct process *process, const struct thread *thread)
{
    struct summary *summary = summary__of_thread(of_process, process, thread);

    stream__open(stream, NULL, '{');
    stream__count_if(stream, "tid", thread->tid, thread->tid > 0);
    stream__count(stream, "count", thread->count);
    stream__flag(stream, "worker", summary->workers);
    stream__seconds(stream, "run_s", thread->run_ns);
    write_routines(stream, summary, NULL);
    stream__close(stream, '}');
    summary__free(summary);
}

/* What the whole and each process have alike. */
static void write_totals(struct stream *stream, const struct summary *summary)
{
    stream__seconds(stream, "overhead_s", summary->overhead_ns);
    stream__seconds(stream, "run_s", summary->run_ns);
    stream__figure(stream, "outside", summary->outside);
    write_share(stream, "outside_share", summary, summary->outside);
    stream__count(stream, "lost_calls", summary->lost_calls);
    stream__count(stream, "lost_threads", summary->lost_threads);
    stream__flag(stream, "complete", gaps__worst(summary->gaps) == COVERAGE_FULL);
    write_gaps(stream, summary);
    write_libraries(stream, summary);
}

static void write_identity(struct stream *stream, const struct process *process)
{
    const struct usage *usage = &process->usage;
    bool has_times = usage->user_ns || usage->system_ns;

    stream__count_if(stream, "pid", process->pid, process->pid > 0);
    stream__count(stream, "count", process->count);
    stream__count(stream, "run", process->run);
    stream__text(stream, "comm", process->comm);
    stream__text(stream, "executable", process->executable);
    stream__text(stream, "host", process->host);
    stream__count_if(stream, "rank", process->rank, process->rank >= 0);
    stream__text(stream, "job", process->job);
    stream__text(stream, "user", process->user);
    stream__count_if(stream, "uid", process->uid, process->uid >= 0);
    stream__seconds_if(stream, "from_s", process->from_ns, process->wall_ns);
    stream__seconds_if(stream, "wall_s", process->wall_ns, process->wall_ns);
    stream__seconds_if(stream, "cpu_user_s", usage->user_ns, has_times);
    stream__seconds_if(stream, "cpu_system_s", usage->system_ns, has_times);
    stream__count_if(stream, "peak_bytes", usage->peak_bytes, usage->peak_bytes);
}

static void write_process(struct stream *stream, const struct summary *whole,
                          const struct process *process)
{
    struct summary *summary = summary__of_process(whole, process);

    stream__open(stream, NULL, '{');
    write_identity(stream, process);
    stream__measure(stream, "flops", work__flops(summary));
    write_totals(stream, summary);
    write_routines(stream, summary, NULL);
    stream__open(stream, "threads", '[');
    for (unsigned i = 0; i < process->threads->len; i++)
        write_thread(stream, summary, process, process->threads->pdata[i]);
    stream__close(stream, ']');
    stream__close(stream, '}');
    summary__free(summary);
}

void json__write(const struct summary *summary, const struct report_options *options, FILE *out)
{
    const struct profile *profile = summary->profile;
    struct breakdown *breakdown = breakdown__new(summary);
    struct stream stream = {.out = out};

    (void)options;
    stream__open(&stream, NULL, '{');
    stream__seconds(&stream, "wall_s", summary->wall_ns);
    stream__work(&stream, work__of_profile(summary));
    write_totals(&stream, summary);
    write_costs(&stream, costs__fixed(profile));
    write_routines(&stream, summary, breakdown);
    breakdown__free(breakdown);
    write_timeline(&stream, profile);
    mpi_json__write(&stream, summary);
    stream__list(&stream, "runs", profile->runs, write_run);
    stream__open(&stream, "processes", '[');
    for (unsigned i = 0; i < profile->processes->len && !ferror(out); i++)
        write_process(&stream, summary, profile->processes->pdata[i]);
    stream__close(&stream, ']');
    stream__close(&stream, '}');
}
