/* Shell commands with placeholders, as Python's str.format reads them: {0}, {} and {{. A
 * placeholder may also go by its name. The shell's ${VARIABLE} is left alone. */
#pragma once

#include "base/error.h"

/* The names of the placeholders in each kind of command, in order, ended by NULL. */
extern const char *const pattern_of_build[], *const pattern_of_run[];

enum {
    PATTERN_FLAGS
};
enum {
    PATTERN_THREADS,
    PATTERN_SIZE,
    PATTERN_PROGRAM
};

bool pattern__check(const char *pattern, const char *const *names, GError **error);

/* These two take a pattern that has passed the check. */
bool pattern__uses(const char *pattern, const char *const *names, unsigned index);

/* Values go in as shell text, except that one is quoted in NAME={0}, where a space would end the
 * assignment, and that ./{2} loses its ./ before an absolute path. The caller owns the result. */
char *pattern__fill(const char *pattern, const char *const *names, const char *const *values);

/* The word, quoted if the shell needs that. The caller owns the result. */
char *pattern__quote(const char *word);
