#include "cli/options.h"

#include "capture/policy.h"
#include "cli/known_options.h"

#include <getopt.h>

#define KEEP_LIBRARIES_S 300
/* getopt gives an option without a letter as this plus its place. */
#define FIRST_LONG_CODE 256

static const char *const command_names[] = {"",    "report",  "list",   "doctor", "diff",
                                            "top", "monitor", "advise", "scale"};

static bool is_taken(const struct known_option *option, const struct options *options)
{
    return option->commands & 1 << options->command;
}

static int code_of(const struct known_option *option)
{
    return option->letter ?: FIRST_LONG_CODE + (int)(option - known_options);
}

static uint64_t bit_of(const struct known_option *option)
{
    return 1ULL << (option - known_options);
}

bool options__set(struct options *options, const char *name, const char *value, GError **error)
{
    for (const struct known_option *option = known_options; option->name; option++)
        if (g_str_equal(name, option->name) && is_taken(option, options) && option->has_value &&
            option->letter != 'c')
            return options->given & bit_of(option) ||
                   known_option__apply(option, g_string_chunk_insert(options->texts, value),
                                       options, error);
    return error__usage(
        error,
        "'%s' is not a setting; the settings are the long options of --help that take a value",
        name);
}

static bool apply(struct options *options, int code, char *value, GError **error)
{
    const struct known_option *option = known_options;

    while (!is_taken(option, options) || code_of(option) != code)
        option++;
    options->given |= bit_of(option);
    return known_option__apply(option, value, options, error);
}

static bool read_options(struct options *options, int count, char **arguments, GError **error)
{
    /* Options may follow operands, except that a command's are its own. */
    g_autoptr(GString) letters = g_string_new(options->command == COMMAND_PROFILE ? "+:" : ":");
    g_autoptr(GArray) table = g_array_new(TRUE, FALSE, sizeof(struct option));

    for (const struct known_option *option = known_options; option->name; option++) {
        struct option entry = {option->name, option->has_value, NULL, code_of(option)};

        if (!is_taken(option, options))
            continue;
        g_array_append_val(table, entry);
        if (option->letter)
            g_string_append_printf(letters, "%c%s", option->letter, option->has_value ? ":" : "");
    }
    optind = 0;
    for (int code; (code = getopt_long(count, arguments, letters->str, (struct option *)table->data,
                                       NULL)) != -1;) {
        char letter[] = {'-', optopt, '\0'};

        if (code == ':' || (optarg && g_str_equal(optarg, "--")))
            return error__usage(error, "%s needs a value; see --help",
                                arguments[optind - (code == ':' ? 1 : 2)]);
        if (code == '?')
            return error__usage(error, "unknown option %s; see --help",
                                optopt > 0 && optopt < FIRST_LONG_CODE ? letter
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
    case COMMAND_ADVISE:
        return count || error__usage(error, "%s: name a profile that was saved with -o",
                                     command_names[options->command]);
    case COMMAND_SCALE:
        return true;
    case COMMAND_LIST:
        return !count || !pids ||
               error__usage(error, "list: give either -p or a library, not both");
    case COMMAND_DIFF:
        return count == 2 || error__usage(error, "diff: name two profiles that were saved with -o");
    case COMMAND_PROFILE:
        break;
    default:
        return !count || error__usage(error, "%s: unexpected '%s'; see --help",
                                      command_names[options->command], operands[0]);
    }
    if (count && !g_str_equal(operands[-1], "--"))
        return error__usage(error,
                            "unexpected '%s': to profile a command, put -- before it; see --help",
                            operands[0]);
    return (count > 0) + (pids > 0) + options->whole_node == 1 ||
           error__usage(error, "give one of -p PID, -a and -- COMMAND; see --help");
}

static bool check_combination(struct options *options, GError **error)
{
    if (options->command == COMMAND_MONITOR ||
        (options->command == COMMAND_TOP && !options->pids->len))
        options->whole_node = true;
    if (options->whole_node && options->pids->len)
        return error__usage(error, "give either -p PID or -a, not both");
    if (!options->whole_node &&
        (options->cgroup || options->excluded_users->len || options->excluded_jobs->len))
        return error__usage(error, "--cgroup, --exclude-user and --exclude-job narrow a whole "
                                   "node: give -a, without -p or a command");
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
        .excluded_users = g_ptr_array_new_null_terminated(0, g_free, TRUE),
        .excluded_jobs = g_ptr_array_new_null_terminated(0, g_free, TRUE),
        .rule_dirs = g_ptr_array_new_null_terminated(0, NULL, TRUE),
        .texts = g_string_chunk_new(0),
        .keep_libraries_s = KEEP_LIBRARIES_S,
        .view = -1,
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
           (options->help || options->version ||
            (check_operands(options, error) && check_combination(options, error)));
}

void options__clear(struct options *options)
{
    g_array_unref(options->pids);
    g_ptr_array_unref(options->names);
    g_ptr_array_unref(options->groups);
    g_ptr_array_unref(options->files);
    g_ptr_array_unref(options->excluded_users);
    g_ptr_array_unref(options->excluded_jobs);
    g_ptr_array_unref(options->rule_dirs);
    g_string_chunk_free(options->texts);
}

struct targets *options__targets(const struct options *options, const struct invoker *invoker,
                                 GError **error)
{
    struct target_options given = {(char **)options->names->pdata, (char **)options->groups->pdata,
                                   (char **)options->files->pdata};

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
    if ((!cost || options->whole_node) && !capture->overhead_percent)
        capture->overhead_percent = DEFAULT_OVERHEAD_PERCENT;
    return !cost || known_options__seconds(cost, options->cost ? "--cost" : "PEAK_COST",
                                           &capture->cost_limit_s, error);
}
