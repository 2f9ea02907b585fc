/* Writing HTML so that text from users and processes stays text. */
#pragma once

#include <glib.h>

/* The most bytes of a name or a sentence that a page shows, which bounds its size. */
#define LABEL_LENGTH 160
#define SENTENCE_LENGTH 1200

/* Appends `format`, which is markup, with every argument escaped. An argument may stand between
 * tags or in a quoted attribute. */
void markup__add(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Printable text of bounded length, passed by value. It is not yet escaped. */
struct label {
    char text[LABEL_LENGTH + 1];
};

/* What is too long loses its middle, since the end of a path or a C++ name tells much. */
struct label label__of(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The same for a longer text, which the caller owns. */
char *markup__sentence(const char *text);
