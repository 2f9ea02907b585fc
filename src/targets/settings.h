/* Options and PEAK_* variables, merged into targets and limits. */
#pragma once

#include "targets/targets.h"

/* The values of repeated options, each list NULL-terminated, or NULL if the option was not given.
 */
struct target_options {
    char **names;  /* -t */
    char **groups; /* -g */
    char **files;  /* -f */
};

/* An option overrides its own variables in `environment`. With nothing selected, the result holds
 * the default groups. The caller owns it; NULL means an error. */
struct targets *settings__targets(const struct target_options *options, char **environment,
                                  GError **error);

/* "0.5", "1e-2", "10s", "250ms", "5m", "2h": a finite time of at least 0. */
bool settings__seconds(const char *text, const char *origin, double *seconds, GError **error);

/* "1", "0.5", "2%": above 0 and at most 100. */
bool settings__percent(const char *text, const char *origin, double *percent, GError **error);
