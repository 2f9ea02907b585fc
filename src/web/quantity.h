/* A number with its unit and how sure it is. Tables and charts take nothing else, so neither can
 * show an estimate as exact, or an unknown as 0. */
#pragma once

#include "base/quality.h"
#include "web/markup.h"

enum unit {
    UNIT_NUMBER, /* three significant digits */
    UNIT_COUNT,
    UNIT_INDEX, /* a rank or a pid: a count without separators */
    UNIT_SECONDS,
    UNIT_BYTES,
    UNIT_SHARE, /* 1 is 100% */
    UNIT_FLOPS,
};

struct quantity {
    double value; /* not negative */
    enum unit unit;
    enum quality quality;
    double error; /* of an estimate; 0 if it is not known */
};

/* Unknown unless `value` is finite. */
struct quantity quantity__of(double value, enum unit unit, enum quality quality);

/* Its value, or 0 if that is unknown: how much room it takes in a chart. */
double quantity__extent(struct quantity quantity);

/* Adds a part to a sum, which is then as sure as both allow. */
void quantity__add(struct quantity *sum, struct quantity part);

/* As "~1.25 ms". */
struct label quantity__text(struct quantity quantity);

/* The same as an element, which is styled and explains its mark. */
void quantity__write(struct quantity quantity, GString *out);

/* A value without a mark or trailing zeros, for axes and ranges. */
struct label unit__text(enum unit unit, double value);

const char *quality__mark(enum quality quality);

/* Its name in the style sheet. */
const char *quality__class(enum quality quality);
