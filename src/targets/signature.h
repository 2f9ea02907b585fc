/* Which arguments of a routine are its sizes and options, and how its flops follow from them. */
#pragma once

#include "recipe.h"
#include "targets/groups.h"

#include <stdint.h>

/* What a file's name and symbols say of how its routines take their arguments. */
enum dialect {
    DIALECT_WIDE = 1 << 0,          /* integers have 64 bits */
    DIALECT_RESULT_FIRST = 1 << 1,  /* a complex result goes through a hidden first argument */
    DIALECT_RESULT_UNSURE = 1 << 2, /* it may or may not */
    DIALECT_DISPATCHER = 1 << 3,    /* each call goes on to a file that was chosen at run time */
};

struct signature {
    struct recipe recipe;
    uint16_t number;    /* from 1, and below MAX_RECIPES */
    double unit, parts; /* a work of `parts` stands for `unit` flops */
    const char *sizes[RECIPE_SIZES], *options[RECIPE_OPTIONS]; /* names; NULL past the last */
    uint32_t values, pointees; /* a bit for each argument that is read, by value or by reference */
};

/* NULL if the table lacks the routine. The result lasts for ever. */
const struct signature *signature__find(const struct group_member *member, unsigned dialect);

/* Whether its calls have shapes. If not, they have no flops either. */
bool signature__has_sizes(const struct signature *signature);

/* From a file's soname, or else the last part of its path. */
unsigned signature__dialect(const char *file_name);
