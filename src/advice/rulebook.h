/* The rules' files: those that are built in, and a site's. */
#pragma once

#include "base/error.h"

struct rulebook;

/* `folders` ends with NULL, and may be NULL. Each NAME.lua in them adds a rule, or replaces an
 * earlier one of that name. The caller owns the result. NULL means that a folder could not be read;
 * a file that could not is one of the advice's failures. */
struct rulebook *rulebook__load(char *const *folders, GError **error);
void rulebook__free(struct rulebook *rules);

/* Makes the advice keep the findings that are too small to matter. */
void rulebook__keep_trivial(struct rulebook *rules);
