/* What is known of a group's routine beyond its name. `stem` is a static line of a group list. */
#pragma once

#include "targets/groups.h"

/* The result is static: for all but FFTW, the stem that the family is named after. */
const char *stem__family(enum group group, const char *stem);
bool stem__likely_hot(enum group group, const char *stem);
bool stem__calls_back(enum group group, const char *stem);

/* From 0 to 3. */
unsigned stem__fftw_precision(const char *stem);
