#include "report/advice_formats.h"

#include "report/stream.h"

static void write_site(struct stream *stream, const void *element)
{
    const struct finding_site *site = element;

    stream__text(stream, "routine", site->routine);
    stream__text(stream, "where", site->where);
    stream__text(stream, "function", site->function);
    stream__text(stream, "file", site->source);
    stream__count_if(stream, "line", site->line, site->line);
}

static void write_finding(struct stream *stream, const struct finding *finding, uint64_t run_ns)
{
    struct figure lost = finding->lost;

    stream__open(stream, NULL, '{');
    stream__text(stream, "rule", finding->rule);
    stream__text(stream, "title", finding->title);
    stream__text(stream, "description", finding->description);
    stream__seconds_if(stream, "lost_s", lost.ns, lost.quality != QUALITY_UNKNOWN);
    stream__text(stream, "lost_quality", quality__name(lost.quality));
    stream__real(stream, "share", figure__share(lost, run_ns));
    stream__text(stream, "evidence", finding->evidence);
    stream__text(stream, "advice", finding->advice);
    stream__open(stream, "ranks", '[');
    for (guint i = 0; i < finding->ranks->len; i++)
        stream__count(stream, NULL, g_array_index(finding->ranks, int, i));
    stream__close(stream, ']');
    stream__array(stream, "sites", finding->sites, write_site);
    stream__close(stream, '}');
}

void advice_json__write(const struct advice *advice, FILE *out)
{
    struct stream stream = {.out = out};

    stream__open(&stream, NULL, '{');
    stream__seconds(&stream, "run_s", advice->run_ns);
    stream__open(&stream, "findings", '[');
    for (guint i = 0; i < advice->findings->len; i++)
        write_finding(&stream, advice->findings->pdata[i], advice->run_ns);
    stream__close(&stream, ']');
    stream__count(&stream, "trivial", advice->trivial);
    stream__texts(&stream, "failures", advice->failures);
    stream__texts(&stream, "notes", advice->notes);
    stream__close(&stream, '}');
}
