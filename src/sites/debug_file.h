/* Separate debug files, which hold the symbols that were stripped from a file. */
#pragma once

#include "sites/symbols.h"

/* Four places under each of two roots. */
#define DEBUG_PLACES 8

struct debug_search {
    const struct image *image;
    uint32_t checksum;
    unsigned count;
    int candidates[DEBUG_PLACES];
};

/* Opens the files that may belong to `image`, which can take privileges, and reads none of them.
 * `path` and `root` are as for binary__open. */
struct debug_search debug_file__search(const struct image *image, const char *path,
                                       const char *root);

/* The one that does belong, for the caller to close; -1 if there is none. Closes the others. */
int debug_file__choose(const struct debug_search *search);

/* Visits that file's symbols. */
void debug_file__each_symbol(const struct image *image, const char *path, const char *root,
                             symbol_visitor *visit, void *context);
