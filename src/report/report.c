#include "report/report.h"

#include "base/text.h"
#include "report/formats.h"

#include <errno.h>
#include <sys/ioctl.h>

#define DEFAULT_WIDTH 80

struct report_format {
    const char *name;
    void (*write)(const struct summary *summary, const struct report_options *options, FILE *out);
    bool (*check)(const struct summary *summary, GError **error); /* NULL if it suits any */
    void (*compare)(const struct comparison *comparison, const struct report_options *options,
                    FILE *out);
};

static const struct report_format formats[] = {
    {"text", text__write, NULL, diff_text__write},
    {"csv", csv__write, NULL, diff_csv__write},
    {"json", json__write, NULL, diff_json__write},
    {"html", html__write, NULL, NULL},
    {"ipm-xml", ipm_xml__write, ipm_xml__check, NULL},
    {"timeline", trace_events__write, trace_events__check, NULL},
};

const struct report_format *report__format(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (!g_ascii_strcasecmp(name, formats[i].name))
            return &formats[i];
        text__add_item(names, formats[i].name);
    }
    error__usage(error, "--format: '%s' is not one of %s", name, names->str);
    return NULL;
}

static bool flush(FILE *out, GError **error)
{
    return (!fflush(out) && !ferror(out)) ||
           error__fail(error, "cannot write the report: %s", g_strerror(errno));
}

bool report__write(const struct profile *profile, const struct report_options *options, FILE *out,
                   GError **error)
{
    struct summary *summary = summary__of_profile(profile);
    bool suits = !options->format->check || options->format->check(summary, error);

    if (suits)
        options->format->write(summary, options, out);
    summary__free(summary);
    return suits && flush(out, error);
}

bool report__can_compare(const struct report_format *format, GError **error)
{
    return format->compare ||
           error__usage(error, "--format: diff cannot write %s; choose text, csv or json",
                        format->name);
}

bool report__compare(const struct profile *first, const struct profile *second,
                     family_fn *family_of, const struct report_options *options, FILE *out,
                     GError **error)
{
    struct summary *one = summary__of_profile(first), *other = summary__of_profile(second);
    struct comparison *comparison = comparison__new(one, other, family_of);

    options->format->compare(comparison, options, out);
    comparison__free(comparison);
    summary__free(one);
    summary__free(other);
    return flush(out, error);
}

int report__width(FILE *stream)
{
    struct winsize size;

    return !ioctl(fileno(stream), TIOCGWINSZ, &size) && size.ws_col ? size.ws_col : DEFAULT_WIDTH;
}
