#include "targets/settings.h"

#include <errno.h>
#include <math.h>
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

struct unit {
    const char *name;
    double multiplier, divisor; /* dividing keeps 250ms at exactly 0.25 */
};

struct quantity {
    const struct unit *units; /* ends with a NULL name */
    const char *advice;
};

static const struct quantity time_quantity = {
    (const struct unit[]){{"", 1, 1},
                          {"s", 1, 1},
                          {"sec", 1, 1},
                          {"ms", 1, 1e3},
                          {"us", 1, 1e6},
                          {"m", 60, 1},
                          {"min", 60, 1},
                          {"h", 3600, 1},
                          {"d", 86400, 1},
                          {0}},
    "give a time such as 0.5, 10s, 250ms, 5m or 2h",
};

static const struct quantity percent_quantity = {
    (const struct unit[]){{"", 1, 1}, {"%", 1, 1}, {0}},
    "give a percentage above 0 and at most 100, such as 1 or 0.5%",
};

/* Returns what is wrong with `text`, or NULL. */
static const char *read_quantity(const char *text, const struct unit *unit, double *value)
{
    char *rest;
    double number = g_ascii_strtod(text, &rest);
    bool out_of_range = errno == ERANGE;

    if (*text == '\0')
        return "is empty";
    if (strchr(text, ','))
        return "has a comma, which could mark decimals or thousands (write decimals with a point)";
    if (rest == text || isnan(number) || strcspn(text, "xX") < (size_t)(rest - text))
        return "is not a number";
    if (signbit(number))
        return "is negative";
    if (out_of_range)
        return isinf(number) ? "is too large" : "is too close to 0";
    if (isinf(number))
        return "is not finite";

    rest += strspn(rest, " \t");
    while (unit->name && g_ascii_strcasecmp(rest, unit->name) != 0)
        unit++;
    if (!unit->name)
        return "has an unknown unit";
    *value = number * unit->multiplier / unit->divisor;
    return isinf(*value) ? "is too large" : NULL;
}

static bool parse(const char *text, const char *origin, const struct quantity *quantity,
                  double *value, GError **error)
{
    g_autofree char *stripped = g_strstrip(g_strdup(text));
    const char *problem = read_quantity(stripped, quantity->units, value);

    if (!problem && quantity == &percent_quantity && (*value == 0 || *value > 100))
        problem = "is out of range";
    if (problem)
        return error__usage(error, "%s: '%s' %s; %s", origin, stripped, problem, quantity->advice);
    return true;
}

bool settings__seconds(const char *text, const char *origin, double *seconds, GError **error)
{
    return parse(text, origin, &time_quantity, seconds, error);
}

bool settings__percent(const char *text, const char *origin, double *percent, GError **error)
{
    return parse(text, origin, &percent_quantity, percent, error);
}
