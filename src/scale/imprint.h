/* What tells one build of a program from another. */
#pragma once

#include <stdbool.h>
#include <time.h>

struct imprint {
    bool is_known;
    struct timespec changed;
    /* A hash of the machine code alone: the rest can hold the date, or flags that others overrode.
     */
    char code[65];
};

/* A script may stand before the real program, so it is not known unless the file is an ELF file
 * with code that names its compiler. The caller owns that name, which is NULL if there is none. */
struct imprint imprint__of(const char *path, char **compiler);

/* Both are false if either imprint is not known. */
bool imprint__is_untouched(const struct imprint *before, const struct imprint *after);
bool imprint__has_same_code(const struct imprint *before, const struct imprint *after);
