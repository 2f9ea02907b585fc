#include "cli/commands.h"

int command__top(const struct options *options, const struct invoker *invoker, GError **error)
{
    (void)options;
    (void)invoker;
    return !error__fail(error, "top is not written yet");
}
