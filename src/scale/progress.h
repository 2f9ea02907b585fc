/* Tells on standard error how far a study is: in one line that is redrawn on a terminal, and in a
 * line for each step elsewhere. */
#pragma once

#include "web/markup.h"

#include <stdbool.h>
#include <stdint.h>

struct progress {
    bool redraws;
    unsigned step, steps;
    struct label what;
    uint64_t since_ns;
    double step_s, later_s; /* expected of this step and of all after it; NAN if not known */
};

/* Announces the step that the fields describe, and sets `since_ns`. */
void progress__begin(struct progress *progress);
void progress__redraw(void *progress);

/* Makes room for other text. */
void progress__clear(const struct progress *progress);
