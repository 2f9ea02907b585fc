/* IPM's XML log. ipm_parse reads it line by line with regular expressions, so the order of
 * attributes, the spaces before '>' and the lack of indentation all matter. */
#include "base/text.h"
#include "report/formats.h"
#include "report/ipm_regions.h"

#include <math.h>

#define IPM_VERSION "2.0.6"
#define IPM_APP_RUNNING (1 << 24)
#define IPM_APP_COMPLETED (1 << 25)
#define GIB (1024.0 * 1024 * 1024)

struct log {
    FILE *out;
    const struct mpi_summary *summary; /* of one launch */
    const struct mpi_launch *launch;
    const uint8_t *survey;
    struct ipm_regions *regions;
    const char *id;
};

/* In ASCII, since ipm_parse copies it into web pages that name no encoding. */
static void write_text(const char *text, FILE *out)
{
    g_autofree char *safe = text__printable(text ?: "");

    for (const char *at = safe; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);

        if (character == 0xfffe || character == 0xffff) /* which XML forbids */
            fputs("&#xfffd;", out);
        else if (character > '~' || strchr("<>&\"'%", (int)character))
            fprintf(out, "&#x%x;", character);
        else
            fputc((int)character, out);
    }
}

static void write_notes(const GPtrArray *notes, FILE *out)
{
    for (guint i = 0; i < notes->len; i++) {
        fputs("<note>", out);
        write_text(notes->pdata[i], out);
        fputs("</note>\n", out);
    }
}

/* Alone in its world, a process is rank 0 whether or not anything said so. */
static int rank_of(const struct mpi_launch *launch, const struct process *process)
{
    return launch->processes == 1 && launch->size <= 1 ? MAX(process->rank, 0) : process->rank;
}

static uint32_t size_of(const struct log *log)
{
    return MAX(log->summary->size, 1);
}

/* The format has no marks for inexact figures, and the command is what every page shows. */
static const char *caution_of(const struct mpi_summary *summary)
{
    const struct mpi_traffic *all = &summary->totals.traffic;

    if (all->calls.quality || all->bytes.quality || all->time.quality >= QUALITY_LOWER_BOUND ||
        summary->overflow.calls.value || !summary->pairs_complete)
        return " [peak-bpf: some figures are lower bounds; see its text report]";
    return all->time.sampled ? " [peak-bpf: some times are estimates; see its text report]" : "";
}

static void write_identity(const struct log *log, const struct mpi_rank_view *view)
{
    const struct process *process = view->totals.process;
    const struct mpi_launch *launch = log->launch;
    double started = process__started(process, log->summary->whole->profile);
    g_autofree char *user = ipm__word(process->user, false);
    g_autofree char *host = ipm__word(process->host, false);

    fprintf(log->out,
            "<task ipm_version=\"" IPM_VERSION "\" cookie=\"%s\" mpi_rank=\"%d\" mpi_size=\"%u\" "
            "stamp_init=\"%.6f\" stamp_final=\"%.6f\" username=\"%s\" allocationname=\"unknown\" "
            "flags=\"%d\" pid=\"%d\" >\n",
            log->id, rank_of(launch, process), size_of(log), started,
            started + (double)process->wall_ns / 1e9, user,
            process->running ? IPM_APP_RUNNING : IPM_APP_COMPLETED, process->pid);
    fprintf(log->out,
            "<job nhosts=\"%u\" ntasks=\"%u\" start=\"%.0f\" final=\"%.0f\" cookie=\"%s\" "
            "code=\"unknown\" >%s</job>\n",
            MAX(launch->hosts, 1), size_of(log), floor(launch->started), floor(launch->stopped),
            log->id, log->id);
    fprintf(log->out, "<host mach_name=\"unknown\" mach_info=\"unknown\" >%s</host>\n", host);
}

static void write_usage(const struct log *log, const struct mpi_rank_view *view)
{
    const struct process *process = view->totals.process;
    double mpi_s = ipm__divisor(view->totals.traffic.time.ns);
    g_autofree char *path = ipm__word(process->executable ?: process->comm, true);

    fprintf(log->out,
            "<perf wtime=\"%.9e\" utime=\"%.9e\" stime=\"%.9e\" mtime=\"%.9e\" gflop=\"%.9e\" "
            "gbyte=\"%.9e\" ></perf>\n",
            ipm__divisor(view->totals.wall_ns), (double)process->usage.user_ns / 1e9,
            (double)process->usage.system_ns / 1e9, mpi_s, view->totals.flops / 1e9,
            (double)process->usage.peak_bytes / GIB);
    fprintf(log->out,
            "<modules nmod=\"1\">\n<module name=\"MPI\" time=\"%.9e\" ></module>\n</modules>\n"
            "<switch bytes_tx=\"0.0\" bytes_rx=\"0.0\" ></switch>\n"
            "<cmdline realpath=\"%s\" md5sum=\"unknown\" >",
            mpi_s, path);
    write_text(process->mpi.command ?: process->comm, log->out);
    fprintf(log->out, "%s</cmdline>\n", caution_of(log->summary));
}

static void write_task(const struct log *log, const struct process *process)
{
    struct mpi_rank_view view;

    mpi_rank_view__init(&view, log->summary->whole, log->survey, process);
    write_identity(log, &view);
    write_usage(log, &view);
    ipm_regions__write(log->regions, &view, log->out);
    fprintf(log->out,
            "<internal rank=\"%d\" log_i=\"%.6f\" log_t=\"1e-9\" report_delta=\"1e-9\" "
            "fname=\"unknown\" logrank=\"0\" ></internal>\n</task>\n",
            rank_of(log->launch, process), log->launch->stopped);
    mpi_rank_view__clear(&view);
}

/* To ipm_parse each cookie is a job, and each job's id names a folder. */
static void write_launch(const struct summary *whole, GPtrArray *launches, guint index, FILE *out)
{
    const struct mpi_launch *launch = launches->pdata[index];
    struct mpi_summary *summary = mpi_summary__of_launch(whole, launches, index);
    g_autofree uint8_t *survey = mpi_rank_view__survey(whole->profile);
    g_autofree char *job = ipm__word(launch->job, false);
    g_autofree char *id =
        launches->len > 1 ? g_strdup_printf("%s_launch%u", job, index + 1) : g_strdup(job);
    struct log log = {out, summary, launch, survey, ipm_regions__new(summary), id};

    write_notes(summary->notes, out);
    for (guint i = 0; i < launch->ranks->len && !ferror(out); i++)
        write_task(&log, launch->ranks->pdata[i]);
    ipm_regions__free(log.regions);
    mpi_summary__free(summary);
}

static bool is_numbered(const struct mpi_launch *launch)
{
    return rank_of(launch, launch->ranks->pdata[launch->ranks->len - 1]) >= 0;
}

bool ipm_xml__check(const struct summary *summary, GError **error)
{
    g_autoptr(GPtrArray) launches = mpi_launches__find(summary->profile);
    const char *other = launches->len > 1 ? ", or pick another launch with --launch N" : "";

    if (!launches->len)
        return error__fail(error,
                           "--format ipm-xml: the profile holds no MPI calls; profile an MPI "
                           "program with -g MPI, or choose another format");
    for (guint i = 0; i < launches->len; i++) {
        const struct mpi_launch *launch = launches->pdata[i];

        if (launch->repeated)
            return error__fail(error,
                               "--format ipm-xml: launch %u has ranks more than once, which IPM's "
                               "format cannot hold; give one file for each rank or node%s",
                               i + 1, other);
        if (!is_numbered(launch))
            return error__fail(error,
                               "--format ipm-xml: launch %u has processes whose ranks are unknown, "
                               "which IPM's format cannot hold; choose another format%s",
                               i + 1, other);
    }
    return true;
}

void ipm_xml__write(const struct summary *summary,
                    const struct report_options *options G_GNUC_UNUSED, FILE *out)
{
    g_autoptr(GPtrArray) launches = mpi_launches__find(summary->profile);
    g_autoptr(GPtrArray) warnings = mpi_launches__warnings(launches, summary->profile);

    fputs("<?xml version=\"1.0\" encoding=\"iso-8859-1\"?>\n<ipm_job_profile>\n", out);
    write_notes(warnings, out);
    for (guint i = 0; i < launches->len; i++)
        write_launch(summary, launches, i, out);
    fputs("</ipm_job_profile>\n", out);
}
