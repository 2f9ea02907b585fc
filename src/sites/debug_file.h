/* Separate debug files, which hold the symbols that were stripped from a file. */
#pragma once

#include "sites/symbols.h"

/* Opens the debug file that belongs to `image`, for the caller to close; -1 if there is none.
 * `path` and `root` are as for binary__open. */
int debug_file__open(const struct image *image, const char *path, const char *root);

/* Visits that file's symbols. */
void debug_file__each_symbol(const struct image *image, const char *path, const char *root,
                             symbol_visitor *visit, void *context);
