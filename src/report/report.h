/* A profile, printed. */
#pragma once

#include "profile/profile.h"

#include <stdio.h>

struct report_options {
    const struct report_format *format;
    int width; /* of the terminal, for text */
    bool all;  /* text: list every routine, not only those that matter most */
};

/* NULL, with a usage error that lists the formats, if there is none of that name. */
const struct report_format *report__format(const char *name, GError **error);

/* False if writing failed. */
bool report__write(const struct profile *profile, const struct report_options *options, FILE *out,
                   GError **error);
