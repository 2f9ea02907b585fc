/* A table for a terminal, which gives up columns to fit. */
#pragma once

#include "report/page.h"

struct table;

/* `titles` ends with NULL. The column `name` is aligned left, and is shortened if the table would
 * be too wide; the others are aligned right. Before that, columns from `optional` on are dropped.
 * A column whose cells are all empty is left out. */
struct table *table__new(const char *const *titles, unsigned name, unsigned optional);

/* Lets the column go if the table is too wide even with the shortest name. The first named goes
 * first. */
void table__spare(struct table *table, unsigned column);

/* Aligns another column left, and shortens what is wider than `widest` in it. */
void table__text(struct table *table, unsigned column, int widest);

/* Adds the next cell, row by row. */
void table__add(struct table *table, const char *text);

/* Writes an empty line and the table, and frees it. Returns the set of 1 << column that were shown.
 */
unsigned table__finish(struct table *table, const struct page *page);

/* The same without the empty line. */
unsigned table__finish_here(struct table *table, const struct page *page);
