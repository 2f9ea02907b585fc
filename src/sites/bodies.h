/* From a function's symbol to the code that runs when it is called, with its entry sites. */
#pragma once

#include "sites/arguments.h"
#include "sites/binary_private.h"

struct body_finder {
    struct binary *binary;
    GArray *starts;      /* uint64_t: the sorted addresses of all functions with a symbol */
    uint64_t bytes_left; /* bounds the work that one file can cause */
    uint64_t grids;      /* the address of BLACS's table of grids, or 0 */
    /* Of the routine whose bodies are added next: */
    const struct signature *signature;
    struct argument_needs needs;
};

/* Appends to `bodies` (struct body). Returns why the function cannot be probed (static), or NULL.
 * `is_routine` says that its name shows it to be an ordinary function, which saves a check. */
const char *bodies__add(struct body_finder *finder, const struct symbol *function, bool is_routine,
                        GArray *bodies);
