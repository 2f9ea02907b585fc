/* Where the user is in the view: the path from jobs down to routines, the order and the selected
 * row. It knows nothing of terminals. */
#pragma once

#include "top/rows.h"

enum action {
    ACTION_UP,
    ACTION_DOWN,
    ACTION_PAGE_UP,
    ACTION_PAGE_DOWN,
    ACTION_FIRST,
    ACTION_LAST,
    ACTION_OPEN,
    ACTION_OPEN_ROUTINES,
    ACTION_BACK,
    ACTION_JOBS,
    ACTION_PROCESSES,
    ACTION_ROUTINES,
    ACTION_NEXT_SORT,
    ACTION_PREVIOUS_SORT,
    ACTION_REVERSE,
};

/* The history must outlive it. */
struct browser *browser__new(const struct history *history, enum view view, enum sort sort);
void browser__free(struct browser *browser);

/* Must follow each change of the history, before any other call. */
void browser__refresh(struct browser *browser);

void browser__act(struct browser *browser, enum action action);

/* Valid until the next action. */
const struct query *browser__query(const struct browser *browser);

/* A line that says what is shown, a line of titles, and up to `height` rows, of which the one at
 * `selected` is selected; -1 if there is none. The caller owns the result. */
char *browser__text(struct browser *browser, int width, unsigned height, int *selected);
