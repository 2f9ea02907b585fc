#include "base/input.h"

#include <errno.h>
#include <stdio.h>

GString *input__read(const char *path, size_t limit)
{
    FILE *file = fopen(path, "re");

    if (!file)
        return NULL;

    GString *bytes = g_string_sized_new(limit + 1);
    g_string_set_size(bytes, fread(bytes->str, 1, limit + 1, file));

    int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (!cause)
        return bytes;
    g_string_free(bytes, TRUE);
    errno = cause;
    return NULL;
}
