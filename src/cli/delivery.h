/* Saving and printing a profile, with the invoker's rights. */
#pragma once

#include "cli/options.h"

bool delivery__check(const struct options *options, const struct invoker *invoker, GError **error);

/* A failure of one does not keep the other from being done. Each is printed. */
bool delivery__make(const struct profile *profile, const struct options *options,
                    const struct invoker *invoker, FILE *stream);
