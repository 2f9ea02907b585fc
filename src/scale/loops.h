/* What a compiler says about the loops that it did and did not vectorize. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define LOOPS_MOST 100000

/* The flags that ask for it: GCC's, then Clang's, then NULL. */
extern const char *const loops_flags[];

struct loop {
    char *file;
    unsigned line;
    /* A loop that is inlined in several places can be both. */
    bool vectorized, missed;
    char *how, *why_not; /* in the compiler's words; each may be NULL */
};

/* struct loop, by file and line. The caller owns the result. */
GPtrArray *loops__parse(const char *output);
