/* Two profiles side by side, for a spreadsheet. */
#include "report/formats.h"

#include <inttypes.h>

#define SIDE_HEADER(x)                                                                             \
    "calls_" x ",complete_" x ",total_s_" x ",total_quality_" x ",gflops_per_s_" x                 \
    ",gflops_per_s_quality_" x ","
#define HEADER "routine," SIDE_HEADER("a") SIDE_HEADER("b") "ratio,ratio_quality,verdict\n"

static void write_measure(struct measure measure, FILE *out)
{
    fputc(',', out);
    if (measure.quality != QUALITY_UNKNOWN)
        fprintf(out, "%.10g", measure.value);
    fprintf(out, ",%s", quality__name(measure.quality));
}

static void write_side(const struct compared_side *side, FILE *out)
{
    const struct routine_summary *sum = &side->sum;

    if (!side->rows->len) {
        fputs(",,,,,,", out);
        return;
    }
    fprintf(out, ",%" PRIu64 ",%s", sum->tally.calls, sum->complete ? "true" : "false");
    write_measure((struct measure){sum->total.ns / 1e9, sum->total.quality}, out);
    write_measure(work__of_routine(sum).gflops, out);
}

void diff_csv__write(const struct comparison *comparison, const struct report_options *options,
                     FILE *out)
{
    (void)options;
    fputs(HEADER, out);
    for (unsigned i = 0; i < comparison->routines->len; i++) {
        const struct compared_routine *routine = comparison->routines->pdata[i];

        csv__write_name(routine->name, "", out);
        for (int side = 0; side < SIDES_COMPARED; side++)
            write_side(&routine->sides[side], out);
        write_measure(routine->ratio.measure, out);
        fprintf(out, ",%s\n", verdict__name(routine->ratio.verdict));
    }
}
