/* Turns the arguments and the flops on a line of signatures.txt into a signature. */
#pragma once

#include "targets/signature.h"

/* One way of calling the routines of a line. */
struct calling {
    enum convention convention;
    bool wide, result_first;
};

/* Fills in all of `signature`, which starts as zeros, but for its number and what the routine's
 * name tells. The table is our own, so a fault in it is fatal. */
void recipe_text__compile(const char *arguments, const char *flops, const struct calling *calling,
                          struct signature *signature);

/* The letter that Fortran has for the value of an option in any convention; '?' if none. */
char recipe_text__letter(unsigned char value);
