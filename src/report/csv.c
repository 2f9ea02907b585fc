/* PEAK's CSV. */
#include "base/text.h"
#include "profile/balance.h"
#include "report/formats.h"

#include <inttypes.h>

#define HEADER                                                                                     \
    "function,count,per_thread,per_rank,call_max_s,call_min_s,total_s,exclusive_s,thread_max_s,"   \
    "thread_min_s,overhead_s,dropped_calls,dropped_threads\n"

static bool is_partial(struct figure figure)
{
    return figure.sampled || figure.quality >= QUALITY_LOWER_BOUND;
}

/* The header is fixed and numbers must stay numbers, so the name carries the marks. */
static const char *mark_of(const struct routine_summary *row)
{
    if (!row->complete)
        return "*";
    return is_partial(row->total) || is_partial(row->self) ? "~" : "";
}

void csv__write_name(const char *name, const char *mark, FILE *out)
{
    g_autofree char *safe = text__printable(name);
    g_autoptr(GString) cell = g_string_new(safe);

    if (*safe && strchr("=+-@", *safe)) /* a spreadsheet would run it */
        g_string_prepend_c(cell, '\'');
    g_string_append(cell, mark);

    const char *quote = strpbrk(cell->str, ",;\"") ? "\"" : "";
    g_string_replace(cell, "\"", "\"\"", 0);
    fprintf(out, "%s%s%s", quote, cell->str, quote);
}

static void write_time(struct figure figure, FILE *out)
{
    fputc(',', out);
    if (figure.quality != QUALITY_UNKNOWN)
        fprintf(out, "%.9f", figure.ns / 1e9);
}

void csv__write(const struct summary *summary, const struct report_options *options, FILE *out)
{
    uint64_t ranks = MAX(balance__processes(summary->profile), 1);

    (void)options;
    fputs(HEADER, out);
    for (unsigned i = 0; i < summary->routines->len; i++) {
        const struct routine_summary *row = summary->routines->pdata[i];
        uint64_t calls = row->tally.calls;

        csv__write_name(row->routine->name, mark_of(row), out);
        fprintf(out, ",%" PRIu64 ",", calls);
        if (row->threads)
            fprintf(out, "%" PRIu64, calls / row->threads + (calls % row->threads > 0));
        fprintf(out, ",%.15g", (double)calls / ranks);
        write_time(row->max, out);
        write_time(row->min, out);
        write_time(row->total, out);
        write_time(row->self, out);
        write_time(row->thread_max, out);
        write_time(row->thread_min, out);
        write_time((struct figure){.ns = row->tally.overhead_ns}, out);
        fprintf(out, ",%" PRIu64 ",%" PRIu64 "\n", summary->lost_calls, summary->lost_threads);
    }
}
