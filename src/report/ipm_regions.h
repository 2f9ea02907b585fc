/* The elements `regions` and `hash` of each task in IPM's XML log. */
#pragma once

#include "profile/mpi_rank.h"

#include <stdio.h>

/* For the tasks of one launch. The caller owns the result. */
struct ipm_regions *ipm_regions__new(const struct mpi_summary *summary);
void ipm_regions__free(struct ipm_regions *regions);
void ipm_regions__write(struct ipm_regions *regions, const struct mpi_rank_view *view, FILE *out);

/* ipm_parse puts names into shell commands, file names and plotting scripts as they are. This copy,
 * which the caller owns, has only letters, digits and "_.+-", and slashes too for a path. */
char *ipm__word(const char *text, bool is_path);

/* Seconds that ipm_parse divides by, and so never 0. */
double ipm__divisor(uint64_t ns);
