/* A temporary folder for one test program. */
#pragma once

#include "unit.h"

#include <ftw.h>
#include <glib.h>
#include <stdio.h>

static char *folder;

static int make_folder(void **state __attribute__((unused)))
{
    folder = g_dir_make_tmp("peak-bpf-XXXXXX", NULL);
    return !folder;
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
                        int kind __attribute__((unused)), struct FTW *place __attribute__((unused)))
{
    return remove(path);
}

static int remove_folder(void **state __attribute__((unused)))
{
    int result = nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

    g_free(folder);
    return result;
}

/* The caller owns the result. */
static inline char *in_folder(const char *name)
{
    return g_build_filename(folder, name, NULL);
}
