/* Saving and printing a profile, with the invoker's rights. */
#pragma once

#include "cli/options.h"

bool delivery__check(const struct options *options, const struct invoker *invoker, GError **error);

/* A failure of one does not keep the other from being done. Each is printed. Of the copies that
 * a launcher started, each saves a file of its own, and only the first prints, or one that could
 * not save. A profiling run becomes the invoker here for good; any other caller has done so. */
bool delivery__make(const struct profile *profile, const struct options *options,
                    const struct invoker *invoker, FILE *stream);
