/* A square matrix as colours, of a bounded size: neighbours share a cell if need be. */
#pragma once

#include "web/quantity.h"

#define HEATMAP_CELLS 128 /* the most along a side */

/* Of `size` rows and columns, which is at least 1. All cells start as exactly 0. */
struct heatmap *heatmap__new(guint size, enum unit unit);

/* What lies outside the matrix is left out. */
void heatmap__add(struct heatmap *map, guint row, guint column, struct quantity value);

/* Says that the rows from `first` up to before `end` may lack something: their cells are lower
 * bounds, and those that are empty are unknown. */
void heatmap__doubt(struct heatmap *map, guint first, guint end);

/* Writes it as a figure, and frees it. `rows` and `columns` name the axes. */
void heatmap__finish(struct heatmap *map, const char *title, const char *rows, const char *columns,
                     GString *out);
