/* The ranks and call sites of findings. */
#pragma once

#include "advice/api.h"

/* Sorts the ranks of each struct draft. One that has no ranks, or no sites, gets those that called
 * its routines. */
void whereabouts__complete(GPtrArray *drafts, const struct views *views);
