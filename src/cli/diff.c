#include "cli/commands.h"

#include "profile/store.h"
#include "targets/groups.h"

static const char *family_of(const char *name)
{
    struct group_member member;

    return groups__find(name, &member) ? member.family : name;
}

int command__diff(const struct options *options, const struct invoker *invoker, GError **error)
{
    struct report_options report = options->report;

    if (!report__can_compare(report.format, error))
        return EXIT_FAILURE;
    invoker__become(invoker);
    struct profile *first = profile__load_packed(options->operands[0], error);
    struct profile *second = first ? profile__load_packed(options->operands[1], error) : NULL;

    report.width = report__width(stdout);
    bool written = second && report__compare(first, second, family_of, &report, stdout, error);
    profile__free(first);
    profile__free(second);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
