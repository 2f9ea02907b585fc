#include "report/report.h"

#include "report/formats.h"
#include "report/html.h"
#include "report/ipm_xml.h"

#include <errno.h>

struct report_format {
    const char *name;
    void (*write)(const struct summary *summary, const struct report_options *options, FILE *out);
    bool (*check)(const struct summary *summary, GError **error); /* NULL if it suits any */
};

static const struct report_format formats[] = {
    {"text", text__write, NULL},
    {"csv", csv__write, NULL},
    {"json", json__write, NULL},
    {"html", html__write, NULL},
    {"ipm-xml", ipm_xml__write, ipm_xml__check},
};

const struct report_format *report__format(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (!g_ascii_strcasecmp(name, formats[i].name))
            return &formats[i];
        g_string_append_printf(names, "%s%s", i ? ", " : "", formats[i].name);
    }
    error__usage(error, "--format: '%s' is not one of %s", name, names->str);
    return NULL;
}

bool report__write(const struct profile *profile, const struct report_options *options, FILE *out,
                   GError **error)
{
    struct summary *summary = summary__of_profile(profile);
    bool suits = !options->format->check || options->format->check(summary, error);

    if (suits)
        options->format->write(summary, options, out);
    summary__free(summary);
    if (!suits)
        return false;
    return (!fflush(out) && !ferror(out)) ||
           error__fail(error, "cannot write the report: %s", g_strerror(errno));
}
