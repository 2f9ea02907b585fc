#include "base/error.h"

#include "base/text.h"

#include <stdio.h>

static void set_error(GError **error, enum error_code code, const char *format, va_list arguments)
    G_GNUC_PRINTF(3, 0);

static void set_error(GError **error, enum error_code code, const char *format, va_list arguments)
{
    g_propagate_error(error, g_error_new_valist(PEAK_ERROR, code, format, arguments));
}

bool error__fail(GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    set_error(error, ERROR_FAILED, format, arguments);
    va_end(arguments);
    return false;
}

bool error__usage(GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    set_error(error, ERROR_USAGE, format, arguments);
    va_end(arguments);
    return false;
}

void error__print(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *line = text__printable(message);
    fprintf(stderr, "peak-bpf: %s\n", line);
}
