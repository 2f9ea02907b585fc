/* Text for people to read. */
#pragma once

#include <glib.h>

/* Returns a copy, owned by the caller, that is valid UTF-8 and cannot steer a terminal: control
 * and formatting characters and invalid bytes become \xNN. */
char *text__printable(const char *text);

/* Appends to a list that commas part. */
void text__add_item(GString *list, const char *item);
