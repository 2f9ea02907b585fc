#include "report/advice_formats.h"

#include "report/html_parts.h"

#define MOST_SITES 3

static void add_entry(GString *out, const char *term, const char *text)
{
    g_autofree char *safe = markup__sentence(text);

    markup__add(out, "<dt>%s</dt><dd>%s</dd>", term, safe);
}

static void write_loss(GString *out, struct figure lost, uint64_t run_ns)
{
    g_string_append(out, "<dt>Time lost</dt><dd>");
    quantity__write(quantity__time(lost), out);
    if (lost.quality != QUALITY_UNKNOWN) {
        markup__add(out, " (%s), ", advice_text__basis(lost));
        quantity__write(quantity__share(lost, run_ns), out);
        g_string_append(out, " of the run");
    }
    g_string_append(out, "</dd>");
}

static void write_finding(GString *out, const struct advice *advice, guint place)
{
    const struct finding *finding = advice->findings->pdata[place];
    g_autofree char *ranks = advice_text__ranks(finding);
    g_autoptr(GString) sites = g_string_new(NULL);

    for (guint i = 0; i < MIN(finding->sites->len, MOST_SITES); i++) {
        g_autofree char *site =
            advice_text__site(&g_array_index(finding->sites, struct finding_site, i));

        g_string_append_printf(sites, "%s%s", i ? "; " : "", site);
    }
    markup__add(out, "<h3>%s</h3><dl class=\"card\">",
                label__of("%u. %s [%s]", place + 1, finding->title, finding->rule).text);
    write_loss(out, finding->lost, advice->run_ns);
    add_entry(out, "What", finding->description);
    add_entry(out, "Seen", finding->evidence);
    if (*ranks)
        add_entry(out, "Ranks", ranks);
    if (sites->len)
        add_entry(out, "Where", sites->str);
    add_entry(out, "Change", finding->advice);
    g_string_append(out, "</dl>");
}

void advice_html__write_top(const struct html *html, const struct rulebook *rules)
{
    struct advice *advice = advice__new(html->summary, rules);
    guint count = advice->findings->len;

    if (count || advice->failures->len)
        document__section(html->document, "advice", "Advice", "Advice",
                          "What loses the most time, and what to change.");
    for (guint i = 0; i < MIN(count, TOP_FINDINGS); i++)
        write_finding(html->out, advice, i);
    for (guint i = 0; advice_text__top_needs_notes(advice) && i < advice->notes->len; i++)
        document__note(html->out, "%s", (char *)advice->notes->pdata[i]);
    if (count > TOP_FINDINGS)
        document__note(html->out, "peak-bpf advise lists all %u findings of a saved profile.",
                       count);
    for (guint i = 0; i < MIN(advice->failures->len, TOP_FINDINGS); i++)
        document__note(html->out, "A rule is broken: %s", (char *)advice->failures->pdata[i]);
    advice__free(advice);
}
