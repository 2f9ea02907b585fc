/* For names that may be misspelled, the closest of a stream of symbols. No symbol is kept but the
 * best for each name, and one that resembles none costs a few hash look-ups. */
#pragma once

#include <glib.h>

/* Only so many names are compared by edit distance; the rest by case and underscores alone. */
#define HINTS_MAX_FUZZY 128

struct hints;

enum hint_distance {
    HINT_SAME_LETTERS,
    HINT_SAME_ROUTINE, /* dgemm_ and scipy_dgemm_64_ */
    HINT_ONE_EDIT,
};

struct hint {
    char *symbol; /* demangled, if it is C++ */
    int distance; /* enum hint_distance, and one more for each further edit */
};

struct hints *hints__new(void);
void hints__free(struct hints *hints);

void hints__want(struct hints *hints, const char *name);
void hints__see(struct hints *hints, const char *symbol);

/* NULL if nothing came close. `hints` owns the result. */
const struct hint *hints__best(const struct hints *hints, const char *name);
