#include "cli/known_options.h"

#include "base/number.h"
#include "top/rows.h"

#define MIN_PERIOD_S 0.1
#define MAX_SECONDS 1e9
#define SEPARATORS ", \t\r\n"

enum {
    PROFILE = 1 << COMMAND_PROFILE,
    REPORT = 1 << COMMAND_REPORT,
    LIST = 1 << COMMAND_LIST,
    DOCTOR = 1 << COMMAND_DOCTOR,
    DIFF = 1 << COMMAND_DIFF,
    TOP = 1 << COMMAND_TOP,
    MONITOR = 1 << COMMAND_MONITOR,
    ADVISE = 1 << COMMAND_ADVISE,
    SCALE = 1 << COMMAND_SCALE,
    CAPTURE = PROFILE | TOP | MONITOR,
};

#define AS(type, member) .kind = VALUE_##type, .offset = offsetof(struct options, member)
#define NUMBER(member, from, to) AS(NUMBER, member), .least = (from), .most = (to)
#define CHOICE(member, names) AS(CHOICE, member), .choices = (names)

static const char *const hook_names[] = {
    [HOOK_AUTO] = "auto", [HOOK_ON] = "on", [HOOK_OFF] = "off", NULL};

const struct known_option known_options[] = {
    {"pid", true, 'p', PROFILE | TOP | LIST, AS(PIDS, pids)},
    {"all-processes", false, 'a', PROFILE | TOP, AS(FLAG, whole_node)},
    {"cgroup", true, 0, CAPTURE, AS(TEXT, cgroup)},
    {"exclude-user", true, 0, CAPTURE, AS(WORDS, excluded_users)},
    {"exclude-job", true, 0, CAPTURE, AS(WORDS, excluded_jobs)},
    {"keep-libraries", true, 0, CAPTURE, AS(PERIOD, keep_libraries_s)},
    {"target", true, 't', CAPTURE | LIST, AS(TEXTS, names)},
    {"group", true, 'g', CAPTURE | LIST, AS(TEXTS, groups)},
    {"target-file", true, 'f', CAPTURE | LIST, AS(TEXTS, files)},
    {"cost", true, 0, CAPTURE, AS(TEXT, cost)},
    {"overhead", true, 0, CAPTURE, AS(PERCENT, overhead_percent)},
    {"exact", false, 0, CAPTURE, AS(FLAG, exact)},
    {"returns", true, 0, CAPTURE | LIST, CHOICE(returns, returns_names)},
    {"duration", true, 'd', CAPTURE, AS(DURATION, duration_s)},
    {"output", true, 'o', PROFILE | REPORT | SCALE, AS(TEXT, output)},
    {"format", true, 0, PROFILE | REPORT | DIFF | ADVISE, AS(FORMAT, report.format)},
    {"all", false, 0, PROFILE | REPORT | DIFF | ADVISE, AS(FLAG, report.all)},
    {"launch", true, 0, REPORT, NUMBER(launch, 1, G_MAXINT)},
    {"interval", true, 0, TOP | MONITOR, AS(PERIOD, interval_s)},
    {"by", true, 0, TOP, CHOICE(view, view_names)},
    {"sort", true, 0, TOP, CHOICE(sort, sort_names)},
    {"listen", true, 0, MONITOR, AS(TEXT, listen)},
    {"textfile", true, 0, MONITOR, AS(TEXT, textfile)},
    {"job-dir", true, 0, MONITOR, AS(TEXT, job_dir)},
    {"serve-as", true, 0, MONITOR, AS(TEXT, serve_as)},
    {"max-series", true, 0, MONITOR, NUMBER(max_series, 200, 1000000)},
    {"config", true, 'c', MONITOR | SCALE, AS(TEXT, config)},
    {"trace", false, 0, PROFILE, AS(FLAG, trace)},
    {"trace-size", true, 0, PROFILE, NUMBER(trace_mib, 1, 1024)},
    {"rules", true, 0, PROFILE | REPORT | ADVISE | SCALE, AS(TEXTS, rule_dirs)},
    {"threads", true, 0, SCALE, AS(TEXT, threads)},
    {"sizes", true, 0, SCALE, AS(TEXT, sizes)},
    {"cores", true, 0, SCALE, AS(TEXT, cores)},
    {"baseline", true, 0, SCALE, AS(TEXT, baseline)},
    {"count", true, 0, SCALE, NUMBER(repeats, 1, 10000)},
    {"timeout", true, 0, SCALE, AS(PERIOD, timeout_s)},
    {"debug", false, 'd', SCALE, AS(FLAG, debug)}, /* as hotspot spells it */
    {"attach", true, 0, CAPTURE | LIST | DOCTOR, CHOICE(backend, backend_names)},
    {"hook", true, 0, PROFILE, CHOICE(hook, hook_names)},
    {"table-size", true, 0, CAPTURE, NUMBER(table_rows, 4, 4000000)},
    {"help", false, 'h', ~0, AS(FLAG, help)},
    {"version", false, 0, PROFILE, AS(FLAG, version)},
    {0},
};

_Static_assert(G_N_ELEMENTS(known_options) <= 64, "options.given has a bit for each");

static void add_words(GPtrArray *words, const char *list)
{
    g_auto(GStrv) parts = g_strsplit_set(list, SEPARATORS, 0);

    for (char **part = parts; *part; part++)
        if (**part)
            g_ptr_array_add(words, g_strdup(*part));
}

static bool add_pids(GArray *pids, const char *list, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);

    add_words(words, list);
    for (guint i = 0; i < words->len; i++) {
        gint64 pid;

        if (!g_ascii_string_to_signed(words->pdata[i], 10, 1, G_MAXINT, &pid, NULL))
            return error__usage(error, "-p: '%s' is not a process id; pgrep finds one by name",
                                (char *)words->pdata[i]);
        g_array_append_vals(pids, &(int){pid}, 1);
    }
    return words->len || error__usage(error, "-p: no process id was given");
}

static bool read_number(const struct known_option *option, const char *text, uint32_t *number,
                        GError **error)
{
    guint64 value;

    if (!g_ascii_string_to_unsigned(text, 10, option->least, option->most, &value, NULL))
        return error__usage(error, "--%s: '%s' is not a number from %u to %u", option->name, text,
                            option->least, option->most);
    *number = value;
    return true;
}

static bool read_choice(const struct known_option *option, const char *text, int *choice,
                        GError **error)
{
    for (*choice = 0; option->choices[*choice]; ++*choice)
        if (!g_ascii_strcasecmp(text, option->choices[*choice]))
            return true;

    g_autofree char *all = g_strjoinv(", ", (char **)option->choices);
    return error__usage(error, "--%s: '%s' is not one of %s", option->name, text, all);
}

bool known_options__seconds(const char *text, const char *origin, double *seconds, GError **error)
{
    if (!number__seconds(text, origin, seconds, error))
        return false;
    *seconds = MIN(*seconds, MAX_SECONDS);
    return true;
}

bool known_option__apply(const struct known_option *option, char *value, struct options *options,
                         GError **error)
{
    g_autofree char *origin = g_strconcat("--", option->name, NULL);
    void *member = (char *)options + option->offset;

    switch (option->kind) {
    case VALUE_FLAG:
        *(bool *)member = true;
        break;
    case VALUE_TEXT:
        *(const char **)member = value;
        break;
    case VALUE_TEXTS:
        g_ptr_array_add(*(GPtrArray **)member, value);
        break;
    case VALUE_WORDS:
        add_words(*(GPtrArray **)member, value);
        break;
    case VALUE_PIDS:
        return add_pids(*(GArray **)member, value, error);
    case VALUE_NUMBER:
        return read_number(option, value, member, error);
    case VALUE_PERCENT:
        return number__percent(value, origin, member, error);
    case VALUE_DURATION:
        return known_options__seconds(value, origin, member, error) &&
               (*(double *)member > 0 ||
                error__usage(error, "%s: must be above 0; leave it out to run until the end",
                             origin));
    case VALUE_PERIOD:
        return known_options__seconds(value, origin, member, error) &&
               (*(double *)member >= MIN_PERIOD_S ||
                error__usage(error, "%s: must be at least %g seconds", origin, MIN_PERIOD_S));
    case VALUE_CHOICE:
        return read_choice(option, value, member, error);
    case VALUE_FORMAT:
        *(const struct report_format **)member = report__format(value, error);
        return *(const struct report_format **)member != NULL;
    }
    return true;
}
