#include "cli/options.h"

#include "capture/policy.h"

#include <getopt.h>

#define MAX_TABLE_ROWS 4000000
#define MIN_TABLE_ROWS 4
/* Longer times would overflow a count of nanoseconds. */
#define MAX_SECONDS 1e9

enum {
    OPTION_COST = 256,
    OPTION_OVERHEAD,
    OPTION_EXACT,
    OPTION_RETURNS,
    OPTION_FORMAT,
    OPTION_ALL,
    OPTION_ATTACH,
    OPTION_HOOK,
    OPTION_TABLE_SIZE,
    OPTION_VERSION,
};

enum {
    PROFILE = 1 << COMMAND_PROFILE,
    REPORT = 1 << COMMAND_REPORT,
    LIST = 1 << COMMAND_LIST,
    DOCTOR = 1 << COMMAND_DOCTOR,
};

static const struct {
    const char *name;
    int has_value, code, commands;
} known[] = {
    {"pid", true, 'p', PROFILE | LIST},
    {"target", true, 't', PROFILE | LIST},
    {"group", true, 'g', PROFILE | LIST},
    {"target-file", true, 'f', PROFILE | LIST},
    {"cost", true, OPTION_COST, PROFILE},
    {"overhead", true, OPTION_OVERHEAD, PROFILE},
    {"exact", false, OPTION_EXACT, PROFILE},
    {"returns", true, OPTION_RETURNS, PROFILE | LIST},
    {"duration", true, 'd', PROFILE},
    {"output", true, 'o', PROFILE | REPORT},
    {"format", true, OPTION_FORMAT, PROFILE | REPORT},
    {"all", false, OPTION_ALL, PROFILE | REPORT},
    {"attach", true, OPTION_ATTACH, PROFILE | LIST | DOCTOR},
    {"hook", true, OPTION_HOOK, PROFILE},
    {"table-size", true, OPTION_TABLE_SIZE, PROFILE},
    {"help", false, 'h', PROFILE | REPORT | LIST | DOCTOR},
    {"version", false, OPTION_VERSION, PROFILE},
};

static const char *const command_names[] = {"", "report", "list", "doctor"};
static const char *const hook_names[] = {"auto", "on", "off", NULL};

/* Returns the index of `text` in `names`, or -1. */
static int choose(const char *option, const char *text, const char *const *names, GError **error)
{
    for (int i = 0; names[i]; i++)
        if (!g_ascii_strcasecmp(text, names[i]))
            return i;

    g_autofree char *all = g_strjoinv(", ", (char **)names);
    error__usage(error, "%s: '%s' is not one of %s", option, text, all);
    return -1;
}

static bool add_pids(struct options *options, const char *list, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(list, ", \t\r\n", 0);
    unsigned before = options->pids->len;

    for (char **word = words; *word; word++) {
        gint64 number;

        if (!**word)
            continue;
        if (!g_ascii_string_to_signed(*word, 10, 1, G_MAXINT, &number, NULL))
            return error__usage(error, "-p: '%s' is not a process id; pgrep finds one by name",
                                *word);

        int pid = number;
        g_array_append_val(options->pids, pid);
    }
    return options->pids->len > before || error__usage(error, "-p: no process id was given");
}

static bool set_table_size(struct options *options, const char *text, GError **error)
{
    guint64 rows;

    if (!g_ascii_string_to_unsigned(text, 10, MIN_TABLE_ROWS, MAX_TABLE_ROWS, &rows, NULL))
        return error__usage(error, "--table-size: '%s' is not a number of rows from %d to %d", text,
                            MIN_TABLE_ROWS, MAX_TABLE_ROWS);
    options->table_rows = rows;
    return true;
}

static bool set_duration(struct options *options, const char *text, GError **error)
{
    if (!settings__seconds(text, "--duration", &options->duration_s, error))
        return false;
    options->duration_s = MIN(options->duration_s, MAX_SECONDS);
    return options->duration_s > 0 ||
           error__usage(error, "--duration: must be above 0; leave it out to run until the end");
}

static bool apply(struct options *options, int code, char *value, GError **error)
{
    int choice = 0;

    switch (code) {
    case 'p':
        return add_pids(options, value, error);
    case 't':
    case 'g':
    case 'f':
        g_ptr_array_add(code == 't'   ? options->names
                        : code == 'g' ? options->groups
                                      : options->files,
                        value);
        break;
    case OPTION_COST:
        options->cost = value;
        break;
    case OPTION_OVERHEAD:
        return settings__percent(value, "--overhead", &options->overhead_percent, error);
    case OPTION_EXACT:
        options->exact = true;
        break;
    case OPTION_RETURNS:
        options->returns = choice = choose("--returns", value, returns_names, error);
        break;
    case 'd':
        return set_duration(options, value, error);
    case 'o':
        options->output = value;
        break;
    case OPTION_FORMAT:
        return (options->report.format = report__format(value, error)) != NULL;
    case OPTION_ALL:
        options->report.all = true;
        break;
    case OPTION_ATTACH:
        options->backend = choice = choose("--attach", value, backend_names, error);
        break;
    case OPTION_HOOK:
        options->hook = choice = choose("--hook", value, hook_names, error);
        break;
    case OPTION_TABLE_SIZE:
        return set_table_size(options, value, error);
    case OPTION_VERSION:
        options->version = true;
        break;
    default:
        options->help = true;
    }
    return choice >= 0;
}

static bool read_options(struct options *options, int count, char **arguments, GError **error)
{
    /* Options may follow operands, except that a command's are its own. */
    g_autoptr(GString) letters = g_string_new(options->command == COMMAND_PROFILE ? "+:" : ":");
    struct option table[G_N_ELEMENTS(known) + 1] = {0}, *next = table;

    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (!(known[i].commands & 1 << options->command))
            continue;
        *next++ = (struct option){known[i].name, known[i].has_value, NULL, known[i].code};
        if (known[i].code < OPTION_COST)
            g_string_append_printf(letters, "%c%s", known[i].code, known[i].has_value ? ":" : "");
    }
    optind = 0;
    for (int code; (code = getopt_long(count, arguments, letters->str, table, NULL)) != -1;) {
        char letter[] = {'-', optopt, '\0'};

        if (code == ':' || (optarg && g_str_equal(optarg, "--")))
            return error__usage(error, "%s needs a value; see --help",
                                arguments[optind - (code == ':' ? 1 : 2)]);
        if (code == '?')
            return error__usage(error, "unknown option %s; see --help",
                                optopt > 0 && optopt < OPTION_COST ? letter
                                                                   : arguments[optind - 1]);
        if (!apply(options, code, optarg, error))
            return false;
    }
    options->operands = arguments + optind;
    return true;
}

static bool check_operands(const struct options *options, GError **error)
{
    char **operands = options->operands;
    unsigned count = g_strv_length(operands), pids = options->pids->len;

    switch (options->command) {
    case COMMAND_REPORT:
        return count || error__usage(error, "report: name a profile that was saved with -o");
    case COMMAND_LIST:
        return !count || !pids ||
               error__usage(error, "list: give either -p or a library, not both");
    case COMMAND_DOCTOR:
        return !count || error__usage(error, "doctor: unexpected '%s'; see --help", operands[0]);
    default:
        break;
    }
    if (count && !g_str_equal(operands[-1], "--"))
        return error__usage(error,
                            "unexpected '%s': to profile a command, put -- before it; see --help",
                            operands[0]);
    if (!count == !pids)
        return error__usage(error, "give either -p PID or -- COMMAND; see --help");
    if (options->exact && (options->cost || options->overhead_percent))
        return error__usage(error,
                            "--exact means no limit, so it cannot go with --cost or --overhead");
    return true;
}

bool options__parse(struct options *options, int count, char **arguments, GError **error)
{
    *options = (struct options){
        .pids = g_array_new(FALSE, FALSE, sizeof(int)),
        .names = g_ptr_array_new_null_terminated(0, NULL, TRUE),
        .groups = g_ptr_array_new_null_terminated(0, NULL, TRUE),
        .files = g_ptr_array_new_null_terminated(0, NULL, TRUE),
        .table_rows = DEFAULT_TABLE_ROWS,
        .report.format = report__format("text", NULL),
    };
    for (size_t i = COMMAND_REPORT; count > 1 && i < G_N_ELEMENTS(command_names); i++)
        if (g_str_equal(arguments[1], command_names[i]))
            options->command = i;

    int skipped = options->command != COMMAND_PROFILE;
    for (int i = 1; !skipped && i + 1 < count; i++)
        options->runs_command |= g_str_equal(arguments[i], "--");
    return read_options(options, count - skipped, arguments + skipped, error) &&
           (options->help || options->version || check_operands(options, error));
}

void options__clear(struct options *options)
{
    g_array_unref(options->pids);
    g_ptr_array_unref(options->names);
    g_ptr_array_unref(options->groups);
    g_ptr_array_unref(options->files);
}

static char **list_or_null(const GPtrArray *values)
{
    return values->len ? (char **)values->pdata : NULL;
}

struct targets *options__targets(const struct options *options, const struct invoker *invoker,
                                 GError **error)
{
    struct target_options given = {list_or_null(options->names), list_or_null(options->groups),
                                   list_or_null(options->files)};

    invoker__assume(invoker);
    struct targets *targets = settings__targets(&given, invoker__environment(invoker), error);
    invoker__resign(invoker);
    return targets;
}

bool options__limits(const struct options *options, char **environment,
                     struct capture_options *capture, GError **error)
{
    const char *variable = g_environ_getenv(environment, "PEAK_COST");
    const char *cost = options->cost ? options->cost : variable && *variable ? variable : NULL;

    capture->overhead_percent = options->overhead_percent;
    capture->cost_limit_s = 0;
    if (options->exact)
        return true;
    if (!cost && !capture->overhead_percent)
        capture->overhead_percent = DEFAULT_OVERHEAD_PERCENT;
    if (cost && !settings__seconds(cost, options->cost ? "--cost" : "PEAK_COST",
                                   &capture->cost_limit_s, error))
        return false;
    capture->cost_limit_s = MIN(capture->cost_limit_s, MAX_SECONDS);
    return true;
}
