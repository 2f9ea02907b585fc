/* Headings, sentences and tables, laid out either as text or as a page. */
#pragma once

#include "report/table.h"
#include "web/document.h"
#include "web/sheet.h"

/* Set either `page` or `document`, and leave the rest 0. */
struct writer {
    struct page page;
    struct document *document;
    struct table *table;
    struct sheet sheet;
    bool in_facts;
};

void writer__title(struct writer *writer, const char *title, const char *facts, const char *answer);

/* `id` and `link` are for the page's menu. */
void writer__section(struct writer *writer, const char *id, const char *link, const char *heading,
                     const char *lead);

enum tone {
    TONE_PLAIN,
    TONE_NOTE,
    TONE_WARNING,
};

void writer__say(struct writer *writer, enum tone tone, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* One of a list of named facts, which writer__end_facts ends. */
void writer__fact(struct writer *writer, const char *name, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void writer__end_facts(struct writer *writer);

/* Lines that keep their breaks. */
void writer__verbatim(struct writer *writer, const char *lead, const char *lines);

/* Cells are added row by row, and no column is absent. `columns` must last until the table's
 * end. Text that is too wide loses a last column of names, and then the middle of column `name`. */
void writer__table(struct writer *writer, const struct column *columns, unsigned name);
void writer__end_table(struct writer *writer);
void writer__text(struct writer *writer, const char *text);
void writer__quantity(struct writer *writer, struct quantity quantity);
void writer__number(struct writer *writer, double value, enum unit unit); /* exact, or NAN */

/* On a page, beside a bar that would fill its room at `full`. */
void writer__bar(struct writer *writer, struct quantity quantity, double full);
