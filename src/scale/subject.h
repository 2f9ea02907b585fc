/* Decides what a command line asks to be studied: a configured program, a built one or a sample. */
#pragma once

#include "scale/design.h"

struct request {
    const char *config;    /* NULL if not given */
    char *const *operands; /* the program and its arguments, ended by NULL; there may be none */
    /* Keys and their values in turn, ended by NULL. They override the file, if not NULL. */
    const char *const *overrides;
    const char *scratch; /* an empty folder, where a sample is put */
};

/* The caller owns the result; NULL means an error. */
struct design *subject__find(const struct request *request, char **environment, GError **error);

/* The program's own file, owned by the caller. NULL if there is none, as before it is built. */
char *subject__file(const struct design *design, char **environment);
