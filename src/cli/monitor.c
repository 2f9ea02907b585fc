#include "cli/commands.h"

int command__monitor(struct options *options, const struct invoker *invoker, GError **error)
{
    (void)options;
    (void)invoker;
    return !error__fail(error, "monitor is not written yet");
}
