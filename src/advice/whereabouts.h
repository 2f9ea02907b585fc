/* The ranks and call sites of findings. */
#pragma once

#include "advice/draft.h"
#include "advice/views.h"

/* Sorts the ranks of each struct draft. One that has no ranks, or no sites, gets those that called
 * its routines. */
void whereabouts__complete(GPtrArray *drafts, const struct views *views);
