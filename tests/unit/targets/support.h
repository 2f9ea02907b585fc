/* What the tests of src/targets share. */
#pragma once

#include "errors.h"
#include "targets/settings.h"

#include <unistd.h>

typedef struct targets owned_targets;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(owned_targets, targets__free)

static inline struct targets *named(const char *list)
{
    struct targets *targets = targets__new();
    GError *error = NULL;

    if (!targets__add_names(targets, list, "-t", &error))
        fail_msg("%s", error->message);
    return targets;
}

/* Frees `lines`, which `expected` gives joined by "|". */
static inline void expect_lines(GPtrArray *lines, const char *expected)
{
    g_ptr_array_add(lines, NULL);
    g_autofree char *joined = g_strjoinv("|", (char **)lines->pdata);

    g_ptr_array_unref(lines);
    assert_string_equal(joined, expected);
}

/* Returns a path that lasts until the test program ends, and leaves nothing behind. */
static inline const char *file_with(const char *bytes, size_t size)
{
    g_autofree char *name = NULL;
    int file = g_file_open_tmp(NULL, &name, NULL);

    assert_int_equal(unlink(name), 0);
    assert_int_equal(write(file, bytes, size), size);

    g_autofree char *path = g_strdup_printf("/dev/fd/%d", file);
    return g_intern_string(path);
}

#define FILE_WITH(literal) file_with(literal, sizeof(literal) - 1)
