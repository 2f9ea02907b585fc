/* Measures what probes and samples cost on this machine, by probing ourselves. */
#pragma once

#include "capture/kernel.h"

/* Sets the costs and seccomp_is_fatal in the kernel's control block. Call it before any other
 * probe is attached or limit set. */
bool calibrate(struct kernel *kernel, GError **error);

/* One timed call at an emulated site. */
uint64_t calibrate__call_ns(const struct kernel *kernel);
