/* The report as one web page that needs no other file. */
#include "report/advice_formats.h"
#include "report/caveats.h"
#include "report/formats.h"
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

void html__write(const struct summary *summary, const struct report_options *options, FILE *out)
{
    struct mpi_summary *mpi = mpi_summary__new(summary);
    struct document *document = document__new();
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) clashes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *subject = labels__of_subjects(summary->profile);
    g_autoptr(GPtrArray) caveats = caveats__list(summary);
    struct html html = {summary, mpi, caveats, document, document->body, places, clashes};

    survey_libraries(&html);
    html_overview__write(&html, subject);
    html_routines__write(&html);
    html_timeline__write(&html);
    html_sizes__write(&html);
    html_latency__write(&html);
    html_calls__write(&html);
    html_balance__write(&html);
    html_mpi__write(&html);
    html_gaps__write(&html);
    advice_html__write_top(&html, options->rules);
    document__finish(document, "profile", subject, out);
    mpi_summary__free(mpi);
}
