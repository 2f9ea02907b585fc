#include "targets/settings.h"

#include <string.h>

/* One of the three lists, and the places that it can come from. */
struct source {
    char **values;
    const char *option;
    const char *variables[2];
    bool (*add)(struct targets *targets, const char *value, const char *origin, GError **error);
};

static bool is_blank(const char *text)
{
    return !text || text[strspn(text, " \t\r\n")] == '\0';
}

/* `given` collects what was read, for the message if it comes to nothing. */
static bool add_value(struct targets *targets, const struct source *source, const char *value,
                      const char *origin, GString *given, GError **error)
{
    g_string_append_printf(given, "%s%s '%s'", given->len ? " or " : "", origin, value);
    return source->add(targets, value, origin, error);
}

static bool add_source(struct targets *targets, const struct source *source, char **environment,
                       GString *given, GError **error)
{
    if (source->values && *source->values) {
        for (char **value = source->values; *value; value++) {
            if (!add_value(targets, source, *value, source->option, given, error))
                return false;
        }
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(source->variables) && source->variables[i]; i++) {
        const char *value = g_environ_getenv(environment, source->variables[i]);

        if (!is_blank(value) &&
            !add_value(targets, source, value, source->variables[i], given, error))
            return false;
    }
    return true;
}

static bool add_sources(struct targets *targets, const struct target_options *options,
                        char **environment, GError **error)
{
    const struct source sources[] = {
        {options->names, "-t", {"PEAK_TARGET"}, targets__add_names},
        {options->groups, "-g", {"PEAK_TARGET_CONFIG", "PEAK_TARGET_GROUP"}, targets__add_groups},
        {options->files, "-f", {"PEAK_TARGET_CONFIG_ENV", "PEAK_TARGET_FILE"}, targets__add_file},
    };
    g_autoptr(GString) given = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        if (!add_source(targets, &sources[i], environment, given, error))
            return false;
    }
    if (given->len == 0)
        targets__add_default_groups(targets);
    if (targets__is_empty(targets))
        return error__usage(error,
                            "nothing to probe: there is no name in %s; add one, or leave that "
                            "out to get the default groups",
                            given->str);
    return true;
}

struct targets *settings__targets(const struct target_options *options, char **environment,
                                  GError **error)
{
    struct targets *targets = targets__new();

    if (add_sources(targets, options, environment, error))
        return targets;
    targets__free(targets);
    return NULL;
}
