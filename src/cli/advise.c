#include "cli/commands.h"

int command__advise(const struct options *options, const struct invoker *invoker, GError **error)
{
    (void)options;
    (void)invoker;
    return !error__fail(error, "advise is not written yet");
}
