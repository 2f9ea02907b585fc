#include "cli/delivery.h"

#include "advice/rulebook.h"
#include "procs/labels.h"
#include "procs/siblings.h"
#include "profile/mpi_launches.h"
#include "profile/store.h"

/* `report` reads what it is given, wherever it runs. */
static struct siblings find_siblings(const struct options *options, const struct invoker *invoker)
{
    struct siblings siblings = siblings__find(invoker__environment(invoker));

    siblings.several &= options->command == COMMAND_PROFILE;
    return siblings;
}

/* NULL if nothing is to be saved. Siblings always save, since only one of them prints. */
static const char *file_pattern(const struct options *options, const struct invoker *invoker)
{
    struct siblings siblings = find_siblings(options, invoker);
    g_autofree char *job = labels__job(invoker__environment(invoker));

    if (options->output || !siblings.several)
        return options->output;
    if (!job)
        return "peak-bpf.%r.peak";
    return siblings.by_srun ? "peak-bpf-%j-%s.%r.peak" : "peak-bpf-%j.%r.peak";
}

/* The caller owns the result; NULL means an error. */
static char *file_name(const struct options *options, const struct invoker *invoker, bool as_glob,
                       GError **error)
{
    struct siblings siblings = find_siblings(options, invoker);

    return siblings__file_name(&siblings, file_pattern(options, invoker),
                               invoker__environment(invoker), as_glob, error);
}

bool delivery__check(const struct options *options, const struct invoker *invoker, GError **error)
{
    invoker__assume(invoker);
    struct rulebook *rules = rulebook__load((char **)options->rule_dirs->pdata, error);
    invoker__resign(invoker);

    if (!rules)
        return false;
    rulebook__free(rules);
    if (!options->output)
        return true;
    invoker__assume(invoker);
    g_autofree char *path = file_name(options, invoker, false, error);
    bool writable = path && profile__can_save(path, error);
    invoker__resign(invoker);
    return writable;
}

static bool save(const struct profile *profile, const struct options *options,
                 const struct invoker *invoker)
{
    g_autoptr(GError) error = NULL;

    if (!file_pattern(options, invoker))
        return true;

    g_autofree char *path = file_name(options, invoker, false, &error);
    bool saved = path && profile__save(profile, path, &error);
    if (!saved)
        error__print("%s", error->message);
    return saved;
}

/* The text report has them in it. */
static void warn_of_ranks(const struct profile *profile, const struct options *options)
{
    if (options->report.format == report__format("text", NULL))
        return;

    g_autoptr(GPtrArray) launches = mpi_launches__find(profile);
    g_autoptr(GPtrArray) warnings = mpi_launches__warnings(launches, profile);

    for (guint i = 0; i < warnings->len; i++)
        error__print("warning: %s", (char *)warnings->pdata[i]);
}

static bool print(const struct profile *profile, const struct options *options, FILE *stream)
{
    struct report_options report = options->report;
    g_autoptr(GError) error = NULL;
    struct rulebook *rules = rulebook__load((char **)options->rule_dirs->pdata, &error);
    bool has_rules = rules != NULL;

    /* A run's report is not lost with its rules. */
    if (!has_rules)
        error__print("%s", error->message);
    g_clear_error(&error);
    report.rules = rules;
    report.width = report__width(stream);

    bool printed = report__write(profile, &report, stream, &error);
    fflush(stream);
    rulebook__free(rules);
    if (!printed)
        error__print("%s", error->message);
    /* On the same stream they would spoil the document. */
    else if (stream != stderr)
        warn_of_ranks(profile, options);
    return printed && has_rules;
}

static void tell_of_siblings(const struct options *options, const struct invoker *invoker)
{
    g_autofree char *own = file_name(options, invoker, false, NULL);
    g_autofree char *all = file_name(options, invoker, true, NULL);

    if (g_strcmp0(own, all))
        error__print("that was rank 0 alone; for all, run: peak-bpf report %s", all);
}

static bool deliver(const struct profile *profile, const struct options *options,
                    const struct invoker *invoker, FILE *stream)
{
    static char buffer[BUFSIZ];
    struct siblings siblings = find_siblings(options, invoker);

    /* Saving comes first, since a reader of the report can block or go away. */
    setvbuf(stream, buffer, _IOFBF, sizeof(buffer));
    bool saved = save(profile, options, invoker);
    bool leaves_it_to_first = saved && siblings.several && siblings.rank > 0;
    bool printed = leaves_it_to_first || print(profile, options, stream);

    if (saved && siblings.several && !siblings.rank)
        tell_of_siblings(options, invoker);
    fflush(stderr);
    return saved && printed;
}

bool delivery__make(const struct profile *profile, const struct options *options,
                    const struct invoker *invoker, FILE *stream)
{
    /* Rules are the user's code, and the capture is over. `report` has no privilege left by now. */
    if (options->command == COMMAND_PROFILE)
        invoker__become(invoker);
    if (!options->launch)
        return deliver(profile, options, invoker, stream);

    g_autoptr(GPtrArray) launches = mpi_launches__find(profile);
    if (options->launch > launches->len) {
        error__print("--launch %u: the profiles hold %u MPI launch%s; the text report lists them",
                     options->launch, launches->len, launches->len == 1 ? "" : "es");
        return false;
    }

    struct profile *part = mpi_launch__extract(launches->pdata[options->launch - 1], profile);
    bool delivered = deliver(part, options, invoker, stream);
    profile__free(part);
    return delivered;
}
