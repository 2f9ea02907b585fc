/* The frame of a page that is one file, and that its policy keeps from loading any other. */
#pragma once

#include "web/quantity.h"

#include <stdio.h>

struct document {
    GString *body;
    GString *links; /* to the sections */
};

struct document *document__new(void);

/* Writes the page and frees it. `kind` says what sort of page it is, as "profile". */
void document__finish(struct document *document, const char *kind, const char *title, FILE *out);

/* Starts a section that the page's menu links to, and ends the one before. `lead` is a sentence
 * under the heading. With no `heading`, the caller writes its own. */
void document__section(struct document *document, const char *id, const char *link,
                       const char *heading, const char *lead);

/* A sentence in small print. */
void document__note(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A headline figure. Tiles go in an element of class "tiles". */
void document__tile(GString *out, const char *name, struct quantity value, const char *detail);

/* What the marks on numbers and the patterns in charts mean. */
void document__key(GString *out);
