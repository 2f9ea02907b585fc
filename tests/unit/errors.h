#pragma once

#include "base/error.h"
#include "unit.h"

#include <string.h>

/* Clears *error. */
static inline void expect_error(GError **error, enum error_code code, const char *words)
{
    if (!g_error_matches(*error, PEAK_ERROR, code) || !strstr((*error)->message, words))
        fail_msg("wanted error %d with \"%s\", got \"%s\"", code, words,
                 *error ? (*error)->message : "success");
    g_clear_error(error);
}
