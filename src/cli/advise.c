#include "cli/commands.h"

#include "advice/rulebook.h"
#include "profile/mpi_launches.h"
#include "profile/store.h"
#include "report/advice_formats.h"

#include <errno.h>

static bool is_format(const struct options *options, const char *name)
{
    return options->report.format == report__format(name, NULL);
}

static bool print(const struct profile *profile, const struct rulebook *rules,
                  const struct options *options, GError **error)
{
    struct summary *summary = summary__of_profile(profile);
    struct advice *advice = advice__new(summary, rules);
    g_autoptr(GPtrArray) launches = mpi_launches__find(profile);

    /* Findings on a part of a job can mislead. */
    g_ptr_array_extend_and_steal(advice->notes, mpi_launches__warnings(launches, profile));
    for (guint i = 0; i < advice->failures->len; i++)
        error__print("warning: broken rule: %s", (char *)advice->failures->pdata[i]);
    if (is_format(options, "json"))
        advice_json__write(advice, stdout);
    else
        advice_text__write(summary, advice, report__width(stdout), stdout);
    advice__free(advice);
    summary__free(summary);
    return (!fflush(stdout) && !ferror(stdout)) ||
           error__fail(error, "cannot write the advice: %s", g_strerror(errno));
}

int command__advise(const struct options *options, const struct invoker *invoker, GError **error)
{
    if (!is_format(options, "text") && !is_format(options, "json"))
        return !error__usage(error, "--format: advise writes only text or json");

    invoker__become(invoker);
    struct rulebook *rules = rulebook__load((char **)options->rule_dirs->pdata, error);
    struct profile *profile = rules ? profile__load_all(options->operands, error) : NULL;

    if (rules && options->report.all)
        rulebook__keep_trivial(rules);

    bool printed = profile && print(profile, rules, options, error);
    rulebook__free(rules);
    profile__free(profile);
    return printed ? EXIT_SUCCESS : EXIT_FAILURE;
}
