#include "base/number.h"

#include <errno.h>
#include <math.h>
#include <string.h>

struct suffix {
    const char *name;
    double multiplier, divisor; /* dividing keeps 250ms at exactly 0.25 */
};

struct dimension {
    const struct suffix *units; /* ends with a NULL name */
    const char *advice;
};

static const struct dimension times = {
    (const struct suffix[]){{"", 1, 1},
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

static const struct dimension percentages = {
    (const struct suffix[]){{"", 1, 1}, {"%", 1, 1}, {0}},
    "give a percentage above 0 and at most 100, such as 1 or 0.5%",
};

/* Returns what is wrong with `text`, or NULL. */
static const char *read_number(const char *text, const struct suffix *unit, double *value)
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

static bool parse(const char *text, const char *origin, const struct dimension *dimension,
                  double *value, GError **error)
{
    g_autofree char *stripped = g_strstrip(g_strdup(text));
    const char *problem = read_number(stripped, dimension->units, value);

    if (!problem && dimension == &percentages && (*value == 0 || *value > 100))
        problem = "is out of range";
    if (problem)
        return error__usage(error, "%s: '%s' %s; %s", origin, stripped, problem, dimension->advice);
    return true;
}

bool number__seconds(const char *text, const char *origin, double *seconds, GError **error)
{
    return parse(text, origin, &times, seconds, error);
}

bool number__percent(const char *text, const char *origin, double *percent, GError **error)
{
    return parse(text, origin, &percentages, percent, error);
}
