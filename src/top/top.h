/* The live view, as the capture's thread sees it. Only top__release and top__finish ever wait for
 * the terminal, and they are for when no probe is attached. */
#pragma once

#include "top/rows.h"

/* Starts a thread, which has the caller's priority: so call it before the capture raises that. It
 * takes over standard error and blocks SIGWINCH. NULL means an error. */
struct top *top__start(enum view view, enum sort sort, GError **error);

/* Call top__work when this is readable. */
int top__fd(const struct top *top);

/* False once the user has quit, or the output is gone. */
bool top__work(struct top *top);

/* Whether the last snapshot has been dealt with. Only then may top__show take over another. */
bool top__is_ready(const struct top *top);
void top__show(struct top *top, struct snapshot *snapshot);

/* Gives the terminal back, until it is called again with false. */
void top__release(struct top *top, bool released);

/* Gives the terminal back, prints the table of `last` unless that is NULL, and frees both. It waits
 * for a slow reader, but only 3 s more once `interrupt` is readable, or at all if that is -1.
 * False if the output could not be written. */
bool top__finish(struct top *top, struct snapshot *last, int interrupt, GError **error);
