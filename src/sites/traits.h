/* What kind of file a binary is, and whether return probes could harm a process that maps it. */
#pragma once

#include "sites/binary.h"

/* Fills in the binary's traits. False if its symbols could not be read. */
bool traits__read(struct binary *binary);
