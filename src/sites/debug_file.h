/* Separate debug files, which hold the symbols that were stripped from a file. */
#pragma once

#include "sites/symbols.h"

/* Visits the symbols of the debug file that belongs to `image`, if there is one. `path` and `root`
 * are as for binary__open. */
void debug_file__each_symbol(const struct image *image, const char *path, const char *root,
                             symbol_visitor *visit, void *context);
