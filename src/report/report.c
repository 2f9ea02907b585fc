#include "report/report.h"

#include "report/formats.h"

#include <errno.h>

struct report_format {
    const char *name;
    void (*write)(const struct summary *summary, const struct report_options *options, FILE *out);
};

static const struct report_format formats[] = {
    {"text", text__write},
    {"csv", csv__write},
    {"json", json__write},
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

    options->format->write(summary, options, out);
    summary__free(summary);
    return (!fflush(out) && !ferror(out)) ||
           error__fail(error, "cannot write the report: %s", g_strerror(errno));
}
