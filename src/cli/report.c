#include "cli/commands.h"

#include "cli/delivery.h"
#include "profile/store.h"

int command__report(const struct options *options, const struct invoker *invoker, GError **error)
{
    struct profile *sum = profile__new();
    int status = EXIT_FAILURE;
    char **path = options->operands;

    invoker__become(invoker);
    for (struct profile *part; *path && (part = profile__load_packed(*path, error)); path++)
        profile__merge(sum, part);
    if (!*path && delivery__make(sum, options, invoker, stdout))
        status = EXIT_SUCCESS;
    profile__free(sum);
    return status;
}
