#include "web/document.h"

#include "web/bars.h"

static const char style[] = {
#include "web/page.css.inc"
};

static const char script[] = {
#include "web/page.js.inc"
};

/* Laid over a mark in the colour of the paper. Every chart refers to these. */
static const char patterns[] =
    "<svg class=\"patterns\" aria-hidden=\"true\"><defs>"
    "<pattern id=\"stripes\" width=\"8\" height=\"8\" patternUnits=\"userSpaceOnUse\">"
    "<path d=\"M-1 1l2-2M0 8l8-8M7 9l2-2\"/></pattern>"
    "<pattern id=\"mesh\" width=\"8\" height=\"8\" patternUnits=\"userSpaceOnUse\">"
    "<path d=\"M0 8l8-8M0 0l8 8\"/></pattern></defs></svg>\n";

struct document *document__new(void)
{
    struct document *document = g_new(struct document, 1);

    *document = (struct document){g_string_new(NULL), g_string_new(NULL)};
    return document;
}

/* How a policy names the one style sheet or script that it allows. The caller owns the result. */
static char *fingerprint(const char *text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize length = sizeof(digest);

    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &length);
    return g_base64_encode(digest, length);
}

static void write_head(const char *kind, const char *title, FILE *out)
{
    g_autofree char *of_style = fingerprint(style), *of_script = fingerprint(script);
    g_autoptr(GString) name = g_string_new(NULL);

    markup__add(name, "%s · peak-bpf %s", label__of("%s", title).text, kind);
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "style-src 'sha256-%s'; script-src 'sha256-%s'; img-src data:; base-uri 'none'; "
            "form-action 'none'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<link rel=\"icon\" href=\"data:,\">\n"
            "<title>%s</title>\n<style>%s</style>\n</head>\n",
            of_style, of_script, name->str, style);
}

void document__finish(struct document *document, const char *kind, const char *title, FILE *out)
{
    write_head(kind, title, out);
    fprintf(out,
            "<body>\n%s<nav><b>peak-bpf</b><div>%s</div></nav>\n<main>\n%s%s</main>\n"
            "<footer>Made by peak-bpf " PEAK_VERSION ".</footer>\n"
            "<script>%s</script>\n</body>\n</html>\n",
            patterns, document->links->str, document->body->str,
            document->links->len ? "</section>\n" : "", script);
    g_string_free(document->body, TRUE);
    g_string_free(document->links, TRUE);
    g_free(document);
}

void document__section(struct document *document, const char *id, const char *link,
                       const char *heading, const char *lead)
{
    if (document->links->len)
        g_string_append(document->body, "</section>\n");
    markup__add(document->links, "<a href=\"#%s\">%s</a>", id, link);
    markup__add(document->body, "<section id=\"%s\">", id);
    if (heading)
        markup__add(document->body, "<h2>%s</h2><p class=\"lead\">%s</p>", heading, lead);
}

void document__note(GString *out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *sentence = markup__sentence(text);
    markup__add(out, "<p class=\"note\">%s</p>", sentence);
}

void document__tile(GString *out, const char *name, struct quantity value, const char *detail)
{
    markup__add(out, "<div class=\"tile\"><span>%s</span><b>", name);
    quantity__write(value, out);
    markup__add(out, "</b><small>%s</small></div>", detail);
}

void document__key(GString *out)
{
    static const char *const meanings[QUALITIES] = {"exact", "estimate", "at least", "at most",
                                                    "unknown"};

    g_string_append(out, "<ul class=\"key\">");
    for (enum quality quality = 0; quality < QUALITIES; quality++) {
        struct quantity sample = quantity__of(1, UNIT_COUNT, quality);

        g_string_append(out, "<li>");
        bars__single(sample, sample.value, COLOUR_OTHER, out);
        markup__add(out, "<b class=\"%s\">%s</b> %s</li>", quality__class(quality),
                    quality__mark(quality), meanings[quality]);
    }
    g_string_append(out, "</ul>");
}
