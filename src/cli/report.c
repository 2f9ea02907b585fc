#include "cli/commands.h"

#include "cli/delivery.h"
#include "profile/store.h"

int command__report(const struct options *options, const struct invoker *invoker, GError **error)
{
    invoker__become(invoker);
    struct profile *profile = profile__load_all(options->operands, error);
    bool delivered = profile && delivery__make(profile, options, invoker, stdout);

    profile__free(profile);
    return delivered ? EXIT_SUCCESS : EXIT_FAILURE;
}
