#include "monitor/columns.h"

#include "profile/amount.h"

#define BUCKET "peak_call_duration_seconds_bucket"

/* The powers of two, in nanoseconds, that are nearest to each power of ten from 1 us to 1 s. */
static const int bucket_bits[LATENCY_BUCKETS - 1] = {10, 13, 17, 20, 23, 27, 30};

static const struct column of_programs[PROGRAM_COLUMNS] = {
    [PROGRAM_RUN] = {.name = "peak_run_seconds_total",
                     .help = "Time of the threads that use a library: what shares are shares of.",
                     .flags = COLUMN_TIME},
    [PROGRAM_OVERHEAD] = {.name = "peak_overhead_seconds_total",
                          .help = "Estimated time that probes and samples took from the program.",
                          .flags = COLUMN_TIME},
    [PROGRAM_LOST_CALLS] = {.name = "peak_lost_calls_total",
                            .help = "Calls that were seen, but found no room in a table."},
    [PROGRAM_LOST_THREADS] = {.name = "peak_lost_threads_total",
                              .help = "Threads that found no room in a table."},
    [PROGRAM_FLOPS] = {.name = "peak_program_flops_total",
                       .help = "Nominal flops of counted calls, with nested calls counted once.",
                       .flags = COLUMN_OPTIONAL},
    [PROGRAM_PROCESSES] = {.name = "peak_program_processes",
                           .help = "Running processes that map a library with targets.",
                           .flags = COLUMN_GAUGE},
};

static const struct column of_libraries[LIBRARY_COLUMNS] = {
    [COVERAGE_OBSERVED] = {.name = "peak_library_observed_seconds_total",
                           .help = "Time for which processes with the library were watched.",
                           .flags = COLUMN_TIME},
    [COVERAGE_UNCOUNTED] = {.name = "peak_library_uncounted_seconds_total",
                            .help = "Observed time in which some routine was not counted.",
                            .flags = COLUMN_TIME},
    [COVERAGE_UNSAMPLED] = {.name = "peak_library_unsampled_seconds_total",
                            .help = "Uncounted time that sampling did not cover either.",
                            .flags = COLUMN_TIME},
    [LIBRARY_TIME] = {.name = "peak_library_seconds_total",
                      .help = "Time in the library's own code, without worker threads.",
                      .flags = COLUMN_TIME},
    [LIBRARY_WORKERS] = {.name = "peak_library_worker_seconds_total",
                         .help = "Time of worker threads in the library.",
                         .flags = COLUMN_TIME | COLUMN_OPTIONAL},
    [LIBRARY_INFO] = {.name = "peak_library_info",
                      .help = "A library that the program maps, and its implementation.",
                      .flags = COLUMN_GAUGE},
};

static const struct column of_routines[ROUTINE_COLUMNS] = {
    [COVERAGE_OBSERVED] = {.name = "peak_call_observed_seconds_total",
                           .help = "Time for which processes with the routine were watched.",
                           .flags = COLUMN_TIME},
    [COVERAGE_UNCOUNTED] = {.name = "peak_call_uncounted_seconds_total",
                            .help = "Observed time in which the routine's calls were not counted.",
                            .flags = COLUMN_TIME},
    [COVERAGE_UNSAMPLED] = {.name = "peak_call_unsampled_seconds_total",
                            .help = "Uncounted time that sampling did not cover either.",
                            .flags = COLUMN_TIME},
    [ROUTINE_CALLS] = {.name = "peak_calls_total",
                       .help = "Counted calls: a lower bound while there is uncounted time."},
    [ROUTINE_TOTAL] = {.name = "peak_call_seconds_total",
                       .help = "Time in the routine and its callees, measured or sampled.",
                       .flags = COLUMN_TIME},
    [ROUTINE_SELF] = {.name = "peak_call_self_seconds_total",
                      .help = "Time in the routine, without profiled callees.",
                      .flags = COLUMN_TIME},
    [ROUTINE_SAMPLED] = {.name = "peak_call_sampled_seconds_total",
                         .help = "The part of peak_call_seconds_total that sampling estimated.",
                         .flags = COLUMN_TIME},
    [ROUTINE_SAMPLED_CALLS] = {.name = "peak_sampled_calls_total",
                               .help = "Counted calls whose time is left to sampling.",
                               .flags = COLUMN_OPTIONAL},
    [ROUTINE_MISSED_CALLS] = {.name = "peak_missed_returns_total",
                              .help = "Counted calls whose time is missing.",
                              .flags = COLUMN_OPTIONAL},
    [ROUTINE_FLOPS] = {.name = "peak_flops_total",
                       .help = "Nominal floating-point operations of the counted calls.",
                       .flags = COLUMN_OPTIONAL},
    [ROUTINE_BYTES] = {.name = "peak_mpi_bytes_total",
                       .help = "Message bytes of the counted calls.",
                       .flags = COLUMN_OPTIONAL},
    [ROUTINE_UNSIZED_CALLS] = {.name = "peak_unsized_calls_total",
                               .help = "Counted calls that the flops or bytes leave out.",
                               .flags = COLUMN_OPTIONAL},
    [ROUTINE_BUCKETS] = {.name = BUCKET,
                         .help = "Durations of the calls that were timed.",
                         .histogram = "peak_call_duration_seconds",
                         .label = "le=\"1.024e-06\""},
    {.name = BUCKET, .label = "le=\"8.192e-06\""},
    {.name = BUCKET, .label = "le=\"0.000131072\""},
    {.name = BUCKET, .label = "le=\"0.001048576\""},
    {.name = BUCKET, .label = "le=\"0.008388608\""},
    {.name = BUCKET, .label = "le=\"0.134217728\""},
    {.name = BUCKET, .label = "le=\"1.073741824\""},
    {.name = BUCKET, .label = "le=\"+Inf\""},
    [ROUTINE_TIMED] = {.name = "peak_call_duration_seconds_sum", .flags = COLUMN_TIME},
    [ROUTINE_TIMED_CALLS] = {.name = "peak_call_duration_seconds_count"},
};

const struct column *columns__of(enum row_kind kind)
{
    return (const struct column *const[]){of_programs, of_libraries, of_routines}[kind];
}

unsigned columns__count(enum row_kind kind)
{
    return (const unsigned[]){PROGRAM_COLUMNS, LIBRARY_COLUMNS, ROUTINE_COLUMNS}[kind];
}

void columns__of_program(const struct summary *summary, double *values)
{
    values[PROGRAM_RUN] = (double)summary->run_ns;
    values[PROGRAM_OVERHEAD] = (double)summary->overhead_ns;
    values[PROGRAM_LOST_CALLS] = (double)summary->lost_calls;
    values[PROGRAM_LOST_THREADS] = (double)summary->lost_threads;
    values[PROGRAM_FLOPS] = 0;
    for (guint i = 0; i < summary->routines->len; i++)
        values[PROGRAM_FLOPS] +=
            ((const struct routine_summary *)summary->routines->pdata[i])->tally.outer_flops;
}

void columns__of_library(const struct library_summary *library, double *values)
{
    values[LIBRARY_TIME] = (double)library->time.ns;
    values[LIBRARY_WORKERS] = (double)library->workers.ns;
}

static void fill_histogram(const struct tally *tally, double *values)
{
    double calls = 0;
    int next = 0;

    for (int bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        calls += (double)tally->histogram[bucket];
        if (next < LATENCY_BUCKETS - 1 && HISTOGRAM_SHIFT + bucket == bucket_bits[next])
            values[ROUTINE_BUCKETS + next++] = calls;
    }
    values[ROUTINE_BUCKETS + next] = values[ROUTINE_TIMED_CALLS] = calls;
    values[ROUTINE_TIMED] = (double)tally->total_ns;
}

void columns__of_routine(const struct routine_summary *routine, double *values)
{
    const struct tally *tally = &routine->tally;

    values[ROUTINE_CALLS] = (double)tally->calls;
    values[ROUTINE_TOTAL] = (double)routine->total.ns;
    values[ROUTINE_SELF] = (double)routine->self.ns;
    values[ROUTINE_SAMPLED] = (double)tally->sampled_total.ns;
    values[ROUTINE_SAMPLED_CALLS] = (double)tally->sampled_calls;
    values[ROUTINE_MISSED_CALLS] = (double)tally->missed_calls;
    values[ROUTINE_FLOPS] = tally->flops;
    values[ROUTINE_BYTES] = (double)tally->bytes;
    /* An open call may learn its size only when it returns. */
    values[ROUTINE_UNSIZED_CALLS] =
        tally->sized_calls ? (double)amount__less(
                                 tally->calls, amount__sum(tally->sized_calls, tally->in_progress))
                           : 0;
    fill_histogram(tally, values);
}
