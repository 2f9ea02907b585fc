/* Files that root writes in a directory that others may be able to write too. No link is followed
 * and no existing file is written to. Functions that return an int give a negative errno on
 * failure.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

/* Checks that files can be made there. Returns the path without links, which the caller owns, or
 * NULL. `option` names the setting in an error. */
char *folder__check(const char *path, const char *option, GError **error);

/* A descriptor for a path that folder__check gave. It fails if a link has got into it since. */
int folder__open(const char *path);

struct file_traits {
    uid_t owner; /* -1 for ourselves */
    mode_t mode;
    uint64_t modified_ns; /* since the epoch; 0 for now */
    bool durable;         /* it is to outlast a crash of the machine */
};

/* Replaces whatever has that name, in one step. */
int folder__replace(int folder, const char *name, GBytes *content, struct file_traits traits);

/* Renames an entry to PREFIX, a random number and SUFFIX. */
int folder__set_aside(int folder, const char *name, const char *prefix, const char *suffix);

/* The prefix for what was in our way. */
#define FOLDER_DISPLACED ".displaced-"
