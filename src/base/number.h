/* Numbers with units, as people type them. Errors start with `origin`. */
#pragma once

#include "base/error.h"

/* "0.5", "1e-2", "10s", "250ms", "5m", "2h": a finite time of at least 0. */
bool number__seconds(const char *text, const char *origin, double *seconds, GError **error);

/* "1", "0.5", "2%": above 0 and at most 100. */
bool number__percent(const char *text, const char *origin, double *percent, GError **error);
