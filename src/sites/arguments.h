/* Where a call's arguments are by the time that it reaches its probe site. */
#pragma once

#include "sites/arch.h"

/* A bit for each integer or pointer argument, counted from 0. */
struct argument_needs {
    uint32_t values;
    uint32_t pointees; /* either the pointer or what it points to will do */
    bool all_in_use;   /* also the value of each one that the function does not ignore */
};

/* Follows the straight code from the start of `function` up to `site`. Returns whether all that is
 * needed can still be had there. */
bool arguments__follow(const struct code *function, uint64_t site,
                       const struct argument_needs *needs, struct argument_places *places);
