/* Options and PEAK_* variables, merged into targets. */
#pragma once

#include "targets/targets.h"

/* The values of repeated options, each list ended by NULL. Without any it may be NULL itself. */
struct target_options {
    char **names;  /* -t */
    char **groups; /* -g */
    char **files;  /* -f */
};

/* An option overrides its own variables in `environment`. With nothing selected, the result holds
 * the default groups. The caller owns it; NULL means an error. */
struct targets *settings__targets(const struct target_options *options, char **environment,
                                  GError **error);
