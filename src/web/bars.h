/* Bars, and the colours and patterns that all charts share. */
#pragma once

#include "web/quantity.h"

/* A colour is a number below COLOURS, or one of the two greys. */
enum {
    COLOURS = 8,
    COLOUR_OTHER = COLOURS, /* many small things together */
    COLOUR_REST,            /* what is not of interest */
};

/* A rectangle, in percent of the drawing around it. */
struct box {
    double x, y, width, height;
};

/* Fills it, in a pattern unless it is exact. `tip` is shown under the pointer, and may be NULL. */
void bars__box(struct box box, unsigned colour, enum quality quality, const char *tip,
               GString *out);

/* Only the pattern, over what is drawn there already. */
void bars__pattern(struct box box, enum quality quality, GString *out);

/* A square of the colour, to go before a name. */
void bars__swatch(unsigned colour, GString *out);

/* One bar, which would fill its room at `full`. */
void bars__single(struct quantity value, double full, unsigned colour, GString *out);

struct bar {
    struct label name;
    unsigned colour;
    struct quantity value;
    struct quantity beside; /* shown after the value, such as a time after a share */
};

/* A row for each of `bars`, which holds struct bar. */
void bars__list(const GArray *bars, GString *out);

/* One bar that is divided among them, with a legend. */
void bars__divided(const GArray *bars, GString *out);
