/* A profile, printed. */
#pragma once

#include "profile/comparison.h"

#include <stdio.h>

struct report_options {
    const struct report_format *format;
    int width;                    /* of the terminal, for text */
    bool all;                     /* text: list every routine, not only those that matter most */
    const struct rulebook *rules; /* text and html; NULL for those that are built in */
};

/* NULL, with a usage error that lists the formats, if there is none of that name. */
const struct report_format *report__format(const char *name, GError **error);

/* False if writing failed. */
bool report__write(const struct profile *profile, const struct report_options *options, FILE *out,
                   GError **error);

/* False, with a usage error, if two profiles cannot be shown in that format. */
bool report__can_compare(const struct report_format *format, GError **error);

/* In a format that can. False if writing failed. */
bool report__compare(const struct profile *first, const struct profile *second,
                     family_fn *family_of, const struct report_options *options, FILE *out,
                     GError **error);

/* That of the terminal, if the stream is one. */
int report__width(FILE *stream);
