/* Charts with two axes, as SVG that fills the width it is given while its text keeps its size. */
#pragma once

#include "web/axis.h"
#include "web/bars.h"

enum chart_kind {
    CHART_COLUMNS, /* a histogram; several series are stacked */
    CHART_AREAS,   /* stacked, in steps */
    CHART_POINTS,
    CHART_LINES,
};

/* Series that are stacked have the same stretches of x, in the same order. */
struct datum {
    double x;
    double x_end; /* of a column or a step */
    struct quantity y;
    double peak;      /* of a column that stands for several: its shadow reaches this; or 0 */
    double weight;    /* of a point, from 0 to 1: how large it is drawn */
    struct label tip; /* shown under the pointer, before the value */
};

/* To have an axis reach further than the data, pass it with `low` or `high` set. */
struct chart *chart__new(enum chart_kind kind, struct axis x, struct axis y);

/* Starts a series. A legend lists those whose name is not NULL. */
void chart__series(struct chart *chart, const char *name, unsigned colour);

/* Adds to the latest series. What is unknown is marked "?" at the foot of the chart. */
void chart__add(struct chart *chart, const struct datum *datum);

/* Writes it as a figure, and frees it. `detail` follows the title, and may be NULL. */
void chart__finish(struct chart *chart, const char *title, const char *detail, GString *out);

/* The parts of a figure, for charts of other kinds. `class` is that of the figure. */
void chart__open(const char *class, const char *title, const char *detail, GString *out);
void chart__label_x(double percent, const char *text, GString *out);
void chart__label_y(double percent, const char *text, GString *out);
void chart__name_axes(const char *x, const char *y, GString *out);
