/* What a probed file costs every process that maps it, whether or not it makes a call. */
#pragma once

#include "capture/catalog.h"

/* Adds to exec_ns and copied_bytes. The file's probes must be in place. */
void footprint__add(const struct file *file, struct fixed_costs *costs);
