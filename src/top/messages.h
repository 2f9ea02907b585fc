/* Takes over standard error, so that writing to it neither blocks nor disturbs the screen. What is
 * written while 64 KiB wait unread is lost. */
#pragma once

#include "base/error.h"

/* NULL means an error. */
struct messages *messages__divert(GError **error);

/* Gives standard error back. This alone may be called while another thread uses the messages. */
void messages__restore(const struct messages *messages);
void messages__free(struct messages *messages);

/* Readable when something has been written. */
int messages__fd(const struct messages *messages);

/* Takes in what has been written, and passes it on, which may block. With `screen_is_held`, the
 * last hundred lines that are meant for a terminal wait for a later call. */
void messages__pass_on(struct messages *messages, bool screen_is_held);

/* The last line, safe for a terminal, if it is recent; else NULL. Valid until the next call. */
const char *messages__latest(const struct messages *messages);
