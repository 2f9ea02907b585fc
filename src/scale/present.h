/* A study's three reports. */
#pragma once

#include "scale/analysis.h"

#include <stdio.h>

void present__text(const struct analysis *analysis, int width, FILE *out);
void present__html(const struct analysis *analysis, FILE *out);
void present__json(const struct analysis *analysis, FILE *out);
