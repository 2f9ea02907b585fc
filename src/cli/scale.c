#include "cli/commands.h"

int command__scale(const struct options *options, const struct invoker *invoker, GError **error)
{
    (void)options;
    (void)invoker;
    return !error__fail(error, "scale is not written yet");
}
