/* The function, file and line of the calls before return addresses. libdw is not safe against a
 * damaged file, so only lookup.c's child uses this, and it frees nothing. */
#pragma once

#include "sites/image.h"

struct position {
    char *function, *source; /* NULL if unknown */
    uint32_t line;           /* 0 if unknown */
};

/* Takes NULL too. */
void position__free(void *position);

typedef void position_visitor(void *context, uint64_t offset, const struct position *position);

/* `offsets` (uint64_t) are those of the return addresses in the file. */
struct positions *positions__new(const struct image *image, const GArray *offsets,
                                 position_visitor *visit, void *context);

/* Each visits the positions that it finds something for, with all that is known of them by then.
 * `debug` is the descriptor of the separate debug file, or -1. */
void positions__from_symbols(struct positions *positions, int debug);
void positions__from_dwarf(struct positions *positions, int debug);
