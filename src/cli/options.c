#include "cli/options.h"

#include "base/number.h"
#include "capture/policy.h"

#include <getopt.h>

#define MAX_TABLE_ROWS 4000000
#define MIN_TABLE_ROWS 4
#define MAX_TRACE_MIB 1024
#define MAX_REPEATS 10000
#define MIN_SERIES 200
#define MAX_SERIES 1000000
#define MIN_PERIOD_S 0.1
#define KEEP_LIBRARIES_S 300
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
    OPTION_CGROUP,
    OPTION_EXCLUDE_USER,
    OPTION_EXCLUDE_JOB,
    OPTION_KEEP_LIBRARIES,
    OPTION_INTERVAL,
    OPTION_BY,
    OPTION_SORT,
    OPTION_LISTEN,
    OPTION_TEXTFILE,
    OPTION_JOB_DIR,
    OPTION_SERVE_AS,
    OPTION_MAX_SERIES,
    OPTION_TRACE,
    OPTION_TRACE_SIZE,
    OPTION_RULES,
    OPTION_THREADS,
    OPTION_SIZES,
    OPTION_CORES,
    OPTION_BASELINE,
    OPTION_COUNT,
    OPTION_TIMEOUT,
    OPTION_LAUNCH,
};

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

static const struct {
    const char *name;
    int has_value, code, commands;
} known[] = {
    {"pid", true, 'p', PROFILE | TOP | LIST},
    {"all-processes", false, 'a', PROFILE | TOP},
    {"cgroup", true, OPTION_CGROUP, CAPTURE},
    {"exclude-user", true, OPTION_EXCLUDE_USER, CAPTURE},
    {"exclude-job", true, OPTION_EXCLUDE_JOB, CAPTURE},
    {"keep-libraries", true, OPTION_KEEP_LIBRARIES, CAPTURE},
    {"target", true, 't', CAPTURE | LIST},
    {"group", true, 'g', CAPTURE | LIST},
    {"target-file", true, 'f', CAPTURE | LIST},
    {"cost", true, OPTION_COST, CAPTURE},
    {"overhead", true, OPTION_OVERHEAD, CAPTURE},
    {"exact", false, OPTION_EXACT, CAPTURE},
    {"returns", true, OPTION_RETURNS, CAPTURE | LIST},
    {"duration", true, 'd', CAPTURE},
    {"output", true, 'o', PROFILE | REPORT | SCALE},
    {"format", true, OPTION_FORMAT, PROFILE | REPORT | DIFF | ADVISE},
    {"all", false, OPTION_ALL, PROFILE | REPORT | DIFF | ADVISE},
    {"launch", true, OPTION_LAUNCH, REPORT},
    {"interval", true, OPTION_INTERVAL, TOP | MONITOR},
    {"by", true, OPTION_BY, TOP},
    {"sort", true, OPTION_SORT, TOP},
    {"listen", true, OPTION_LISTEN, MONITOR},
    {"textfile", true, OPTION_TEXTFILE, MONITOR},
    {"job-dir", true, OPTION_JOB_DIR, MONITOR},
    {"serve-as", true, OPTION_SERVE_AS, MONITOR},
    {"max-series", true, OPTION_MAX_SERIES, MONITOR},
    {"config", true, 'c', MONITOR | SCALE},
    {"trace", false, OPTION_TRACE, PROFILE},
    {"trace-size", true, OPTION_TRACE_SIZE, PROFILE},
    {"rules", true, OPTION_RULES, PROFILE | REPORT | ADVISE | SCALE},
    {"threads", true, OPTION_THREADS, SCALE},
    {"sizes", true, OPTION_SIZES, SCALE},
    {"cores", true, OPTION_CORES, SCALE},
    {"baseline", true, OPTION_BASELINE, SCALE},
    {"count", true, OPTION_COUNT, SCALE},
    {"timeout", true, OPTION_TIMEOUT, SCALE},
    {"debug", false, 'd', SCALE},
    {"attach", true, OPTION_ATTACH, CAPTURE | LIST | DOCTOR},
    {"hook", true, OPTION_HOOK, PROFILE},
    {"table-size", true, OPTION_TABLE_SIZE, CAPTURE},
    {"help", false, 'h', ~0},
    {"version", false, OPTION_VERSION, PROFILE},
};

static const char *const command_names[] = {"",    "report",  "list",   "doctor", "diff",
                                            "top", "monitor", "advise", "scale"};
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

static bool set_number(const char *option, const char *text, uint32_t least, uint32_t most,
                       uint32_t *number, GError **error)
{
    guint64 value;

    if (!g_ascii_string_to_unsigned(text, 10, least, most, &value, NULL))
        return error__usage(error, "%s: '%s' is not a number from %u to %u", option, text, least,
                            most);
    *number = value;
    return true;
}

static bool set_period(const char *option, const char *text, double *seconds, GError **error)
{
    if (!number__seconds(text, option, seconds, error))
        return false;
    *seconds = MIN(*seconds, MAX_SECONDS);
    return *seconds >= MIN_PERIOD_S ||
           error__usage(error, "%s: must be at least %g seconds", option, MIN_PERIOD_S);
}

static bool add_words(GPtrArray *words, const char *list)
{
    g_auto(GStrv) parts = g_strsplit_set(list, ", \t\r\n", 0);

    for (char **part = parts; *part; part++)
        if (**part)
            g_ptr_array_add(words, g_strdup(*part));
    return true;
}

static bool set_duration(struct options *options, const char *text, GError **error)
{
    if (!number__seconds(text, "--duration", &options->duration_s, error))
        return false;
    options->duration_s = MIN(options->duration_s, MAX_SECONDS);
    return options->duration_s > 0 ||
           error__usage(error, "--duration: must be above 0; leave it out to run until the end");
}

static bool apply_node_option(struct options *options, int code, const char *value, GError **error)
{
    switch (code) {
    case 'a':
        options->whole_node = true;
        break;
    case OPTION_EXCLUDE_USER:
        return add_words(options->excluded_users, value);
    case OPTION_EXCLUDE_JOB:
        return add_words(options->excluded_jobs, value);
    case OPTION_KEEP_LIBRARIES:
        return set_period("--keep-libraries", value, &options->keep_libraries_s, error);
    case OPTION_INTERVAL:
        return set_period("--interval", value, &options->interval_s, error);
    case OPTION_MAX_SERIES:
        return set_number("--max-series", value, MIN_SERIES, MAX_SERIES, &options->max_series,
                          error);
    case OPTION_CGROUP:
        options->cgroup = value;
        break;
    case OPTION_BY:
        options->view = value;
        break;
    case OPTION_SORT:
        options->sort = value;
        break;
    case OPTION_LISTEN:
        options->listen = value;
        break;
    case OPTION_TEXTFILE:
        options->textfile = value;
        break;
    case OPTION_JOB_DIR:
        options->job_dir = value;
        break;
    case OPTION_SERVE_AS:
        options->serve_as = value;
        break;
    default:
        options->config = value;
    }
    return true;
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
        return number__percent(value, "--overhead", &options->overhead_percent, error);
    case OPTION_EXACT:
        options->exact = true;
        break;
    case OPTION_RETURNS:
        options->returns = choice = choose("--returns", value, returns_names, error);
        break;
    case 'd':
        options->debug = options->command == COMMAND_SCALE; /* as hotspot spells it */
        return options->debug || set_duration(options, value, error);
    case 'o':
        options->output = value;
        break;
    case OPTION_FORMAT:
        return (options->report.format = report__format(value, error)) != NULL;
    case OPTION_ALL:
        options->report.all = true;
        break;
    case OPTION_LAUNCH:
        return set_number("--launch", value, 1, G_MAXINT, &options->launch, error);
    case OPTION_ATTACH:
        options->backend = choice = choose("--attach", value, backend_names, error);
        break;
    case OPTION_HOOK:
        options->hook = choice = choose("--hook", value, hook_names, error);
        break;
    case OPTION_TABLE_SIZE:
        return set_number("--table-size", value, MIN_TABLE_ROWS, MAX_TABLE_ROWS,
                          &options->table_rows, error);
    case OPTION_TRACE:
        options->trace = true;
        break;
    case OPTION_TRACE_SIZE:
        options->trace = true;
        return set_number("--trace-size", value, 1, MAX_TRACE_MIB, &options->trace_mib, error);
    case OPTION_RULES:
        g_ptr_array_add(options->rule_dirs, value);
        break;
    case OPTION_THREADS:
        options->threads = value;
        break;
    case OPTION_SIZES:
        options->sizes = value;
        break;
    case OPTION_CORES:
        options->cores = value;
        break;
    case OPTION_BASELINE:
        options->baseline = value;
        break;
    case OPTION_COUNT:
        return set_number("--count", value, 1, MAX_REPEATS, &options->repeats, error);
    case OPTION_TIMEOUT:
        return set_period("--timeout", value, &options->timeout_s, error);
    case OPTION_VERSION:
        options->version = true;
        break;
    case 'h':
        options->help = true;
        break;
    default:
        return apply_node_option(options, code, value, error);
    }
    return choice >= 0;
}

static uint64_t bit_of(int code)
{
    size_t index = 0;

    while (known[index].code != code)
        index++;
    return 1ULL << index;
}

bool options__set(struct options *options, const char *name, const char *value, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_str_equal(name, known[i].name) && known[i].commands & 1 << options->command &&
            known[i].has_value && known[i].code != 'c')
            return options->given & bit_of(known[i].code) ||
                   apply(options, known[i].code, g_string_chunk_insert(options->texts, value),
                         error);
    return error__usage(
        error,
        "'%s' is not a setting; the settings are the long options of --help that take a value",
        name);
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
        options->given |= bit_of(code);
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
    if ((!cost || options->whole_node) && !capture->overhead_percent)
        capture->overhead_percent = DEFAULT_OVERHEAD_PERCENT;
    if (cost && !number__seconds(cost, options->cost ? "--cost" : "PEAK_COST",
                                 &capture->cost_limit_s, error))
        return false;
    capture->cost_limit_s = MIN(capture->cost_limit_s, MAX_SECONDS);
    return true;
}
