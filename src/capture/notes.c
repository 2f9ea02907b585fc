#include "capture/notes.h"

#define MAX_NOTES 64

void notes__add(struct run *run, const char *format, ...)
{
    va_list arguments;

    if (run->notes->len == MAX_NOTES)
        g_ptr_array_add(run->notes, g_strdup("Further notes were left out."));
    if (run->notes->len > MAX_NOTES)
        return;
    va_start(arguments, format);
    char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    if (g_ptr_array_find_with_equal_func(run->notes, note, g_str_equal, NULL))
        g_free(note);
    else
        g_ptr_array_add(run->notes, note);
}
