/* A session on processes that run without us: those given with -p, or the whole node. */
#pragma once

#include "cli/session.h"

/* After session__init: loads the capture, gives it its scope and starts it. */
bool watch__start(struct session *session, GError **error);

/* Whether the duration has passed, or all the processes given with -p have ended. */
bool watch__is_over(const struct session *session);
