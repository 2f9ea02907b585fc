#include "cli/commands.h"

int command__diff(const struct options *options, const struct invoker *invoker, GError **error)
{
    (void)options;
    (void)invoker;
    return !error__fail(error, "diff is not written yet");
}
