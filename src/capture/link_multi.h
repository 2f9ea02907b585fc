/* Multi-uprobe and session links. */
#pragma once

#include "capture/link_request.h"

/* Returns a descriptor or a negative errno. */
int link_multi__create(int program, int attach_type, const struct link_request *request);
