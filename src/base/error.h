/* Errors that reach the user. A message names the thing, the cause and the next step. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define PEAK_ERROR g_quark_from_static_string("peak-bpf")

/* The exit status when we fail before a command has been started. */
#define EXIT_BEFORE_COMMAND 125

enum error_code {
    ERROR_FAILED, /* exit status 1 */
    ERROR_USAGE,  /* exit status 2 */
};

/* Both set *error, which the caller owns, and return false. */
bool error__fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool error__usage(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Prints "peak-bpf: MESSAGE" on standard error, as one line that is safe for a terminal. */
void error__print(const char *format, ...) G_GNUC_PRINTF(1, 2);
