/* A column for each of any number of ranks or threads. Where they are many, neighbours share a
 * column, which shows their mean and has a shadow up to their greatest, so no outlier is lost. */
#pragma once

#include "web/chart.h"

#define ROSTER_COLUMNS 128
#define ROSTER_LAYERS (COLOURS + 2)

/* For positions below `size`, which is at least 1. `noun` is what a member is, as "rank". */
struct roster *roster__new(guint size, const char *noun, enum unit unit);

/* Adds a layer on top, before any member is added. `name` may be NULL if it is the only one. */
void roster__layer(struct roster *roster, const char *name, unsigned colour);

/* `values` has one for each layer. A position that gets no member is shown as unknown. */
void roster__add(struct roster *roster, guint position, const char *name,
                 const struct quantity *values);

/* Writes it as a figure, and frees it. */
void roster__finish(struct roster *roster, const char *title, GString *out);
