#include "monitor/vitals.h"

#include "base/clock.h"

#include <string.h>
#include <unistd.h>

static double seconds(uint64_t ns)
{
    return (double)ns / SECOND;
}

static uint64_t resident_bytes(void)
{
    g_autofree char *pages = NULL;

    if (!g_file_get_contents("/proc/self/statm", &pages, NULL, NULL))
        return 0;
    return g_ascii_strtoull(pages + strcspn(pages, " "), NULL, 10) * getpagesize();
}

void vitals__write(const struct vitals *vitals, const struct snapshot *snapshot,
                   struct exposition *exposition)
{
    const struct health *health = &snapshot->health;
    const struct run *run = snapshot->profile->runs->pdata[0];
    const struct {
        const char *name, *help;
        double value;
    } metrics[] = {
        {"peak_probes", "Probes in place.", (double)health->probes},
        {"peak_links", "BPF links that hold the probes.", (double)health->links},
        {"peak_probed_files", "Files that have probes.", (double)health->files},
        {"peak_processes", "Processes that are followed.", (double)health->processes},
        {"peak_shed_routines", "Routines that are shed for their cost.",
         (double)health->shed_routines},
        {"peak_sheddings_total", "Times that a routine was shed for its cost.",
         (double)health->sheddings},
        {"peak_lost_events_total", "Events that found no room in a buffer.",
         (double)health->lost_events},
        {"peak_lost_processes_total", "Processes that found no room in a table.",
         (double)health->lost_processes},
        {"peak_unprobed_files_total", "Files with targets that could not be probed.",
         (double)health->unprobed_files},
        {"peak_outside_overhead_seconds_total",
         "Estimated time that probes took from processes that are not recorded.",
         seconds(health->outside_ns)},
        {"peak_monitor_cpu_seconds_total", "Processor time of the monitor, without its server.",
         seconds(clock__read(CLOCK_PROCESS_CPUTIME_ID))},
        {"peak_monitor_resident_bytes", "Resident memory of the monitor, without its server.",
         (double)resident_bytes()},
        {"peak_monitor_start_time_seconds", "When the capture began.", (double)run->started},
        {"peak_monitor_update_time_seconds", "When these metrics were made.",
         seconds(clock__read(CLOCK_REALTIME))},
        {"peak_monitor_interval_seconds", "The time between updates.",
         seconds(vitals->interval_ns)},
        {"peak_monitor_series_used_ratio", "The part of --max-series that is taken.",
         (double)vitals->series / (double)vitals->series_limit},
        {"peak_monitor_write_errors_total", "Failures to write the textfile or a job's profile.",
         (double)vitals->write_errors},
        {"peak_monitor_unsaved_jobs", "Jobs that ended before the last update and are not saved.",
         (double)vitals->unsaved_jobs},
        {"peak_monitor_dropped_processes_total",
         "Processes that are in no job's profile, since too many jobs were new or unsaved.",
         (double)vitals->dropped_processes},
    };

    G_STATIC_ASSERT(G_N_ELEMENTS(metrics) == VITALS_SERIES);
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++) {
        exposition__family(exposition, metrics[i].name, NULL, metrics[i].help);
        exposition__sample(exposition, metrics[i].name, "", metrics[i].value, 0);
    }
}
