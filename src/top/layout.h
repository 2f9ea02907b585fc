/* The text of the view, for the screen and for plain output alike. It is safe for a terminal, and
 * the caller owns each result. */
#pragma once

#include "top/rows.h"

#define LAYOUT_HEAD_LINES 3
#define LAYOUT_LEGEND "~ estimate, > at least, ? unknown"

/* What is watched, what that costs and what is shed. Its lines are not cut to any width. */
char *layout__head(const struct history *history);

/* A line of titles, and one for each of `count` rows. */
char *layout__table(const struct history *history, const struct query *query,
                    struct view_row *const *rows, unsigned count, int width);

/* The head, the whole table and an empty line. */
char *layout__plain(const struct history *history, const struct query *query, int width);

/* What to call a row in a sentence. */
char *layout__title(const struct view_row *row, enum view view);
