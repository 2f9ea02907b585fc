/* Profiles on disk. */
#pragma once

#include "profile/profile.h"

/* Whether profile__save could write there, to ask before any work. Leaves nothing behind. */
bool profile__can_save(const char *path, GError **error);

/* Replaces the file in one step; on failure the old one stays whole. */
bool profile__save(const struct profile *profile, const char *path, GError **error);

/* The caller owns the result; NULL means an error. */
struct profile *profile__load(const char *path, GError **error);

/* The same, with every process packed as pack.h describes. */
struct profile *profile__load_packed(const char *path, GError **error);

/* The same for several files, merged. `paths` ends with NULL. */
struct profile *profile__load_all(char *const *paths, GError **error);
