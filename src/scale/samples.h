/* The sample programs, whose sources are built into ours. */
#pragma once

#include "scale/design.h"

#define SAMPLE_NAMES "matrix, heat2d or mandel"

bool samples__has(const char *name);

/* Writes the sample design->program into design->folder, and sets how to build and run it. */
bool samples__unpack(struct design *design, GError **error);
