/* The functions and source lines that samples fell in. */
#pragma once

#include "scale/inspector.h"

struct hot_spot {
    char *function; /* NULL for all of a file's code that has no symbol */
    char *file;     /* NULL for code that is in none */
    char *source;   /* NULL if unknown; for a function, that of its hottest line */
    unsigned line;
    char *text; /* of the line; NULL if it cannot be read */
    uint64_t samples;
};

struct hot {
    uint64_t samples;
    GPtrArray *functions, *lines; /* struct hot_spot: the hottest few, the hottest first */
};

/* `hits` holds struct hit. The caller owns the result. */
struct hot *hot__new(const GArray *hits, const struct invoker *invoker);
void hot__free(struct hot *hot);
