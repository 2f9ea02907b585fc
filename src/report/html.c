#include "report/html.h"

#include "report/caveats.h"
#include "report/html_parts.h"
#include "report/labels.h"

static void survey_libraries(struct html *html)
{
    const GPtrArray *libraries = html->summary->libraries;
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < libraries->len; i++) {
        const char *path = ((const struct library_summary *)libraries->pdata[i])->path;

        g_hash_table_insert(html->places, (void *)path, GUINT_TO_POINTER(i + 1));
        if (!g_hash_table_add(names, g_path_get_basename(path)))
            g_hash_table_add(html->clashes, g_path_get_basename(path));
    }
}

static void write_caveats(const struct html *html)
{
    g_autoptr(GPtrArray) caveats = caveats__list(html->summary);

    document__section(html->document, "caveats", "Gaps and cost", "Gaps and cost",
                      "What was shed or lost, and what profiling cost.");
    g_string_append(html->out, "<dl class=\"card\">");
    for (guint i = 0; i < caveats->len; i++) {
        const struct caveat *caveat = caveats->pdata[i];
        g_autofree char *text = markup__sentence(caveat->text);

        markup__add(html->out, "<dt>%s</dt><dd>%s</dd>", caveat->label, text);
    }
    g_string_append(html->out, "</dl>");
}

void html__write(const struct summary *summary, const struct report_options *options, FILE *out)
{
    struct mpi_summary *mpi = mpi_summary__new(summary);
    struct document *document = document__new();
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) clashes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *subject =
        labels__of_runs(summary->profile, offsetof(struct run, subject), "; ");
    struct html html = {summary, mpi, document, document->body, places, clashes};

    (void)options;
    survey_libraries(&html);
    html_overview__write(&html, subject);
    html_routines__write(&html);
    html_timeline__write(&html);
    html_sizes__write(&html);
    html_latency__write(&html);
    html_calls__write(&html);
    html_balance__write(&html);
    html_mpi__write(&html);
    write_caveats(&html);
    document__finish(document, "profile", subject, out);
    if (mpi)
        mpi_summary__free(mpi);
}
