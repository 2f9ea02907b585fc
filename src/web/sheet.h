/* A table, which the page's script can sort. */
#pragma once

#include "web/quantity.h"

#include <stdbool.h>

enum column_kind {
    COLUMN_NUMBER,
    COLUMN_TEXT,
    COLUMN_NAME, /* from a program: set as code */
};

struct column {
    const char *title;
    const char *meaning; /* shown under the pointer; may be NULL */
    enum column_kind kind;
    bool absent; /* its cells are added like any others, and left out */
};

/* Cells are added row by row. Text is shortened as label__of does. */
struct sheet {
    GString *out;
    const struct column *columns; /* the last has no title */
    bool keeps_order;             /* it cannot be sorted, as a tree cannot */
    unsigned next;
};

void sheet__begin(struct sheet *sheet);
void sheet__end(struct sheet *sheet);

void sheet__text(struct sheet *sheet, const char *text);
void sheet__quantity(struct sheet *sheet, struct quantity quantity);

/* For a figure that does not apply, as distinct from one that is not known. */
void sheet__blank(struct sheet *sheet);

/* A name after a swatch, indented by `depth` levels. `tip` may be NULL. */
void sheet__name(struct sheet *sheet, const char *name, unsigned colour, unsigned depth,
                 const char *tip);

/* A quantity beside a bar, which would fill its room at `full`. */
void sheet__bar(struct sheet *sheet, struct quantity quantity, double full, unsigned colour);
