/* Lists as people type and save them, split into items. */
#pragma once

#include "base/error.h"

#define LIST_MAX_ITEM 4096
#define LIST_MAX_FILE_MIB 4

typedef bool list_taker(const char *item, void *context, GError **error);

/* Hands each item to `take`, in order, until one fails. Errors start with `origin`, and with the
 * line if the text has several. */
bool list__split(const char *text, const char *origin, list_taker *take, void *context,
                 GError **error);

/* The same for the text of a file or pipe. */
bool list__split_file(const char *path, const char *origin, list_taker *take, void *context,
                      GError **error);
