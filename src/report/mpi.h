/* MPI's part of the text and JSON reports. */
#pragma once

#include "profile/summary.h"
#include "report/page.h"

#include <jansson.h>

/* Writes nothing unless MPI was profiled. */
void mpi_text__write(const struct summary *summary, struct page *page, bool all);

/* The value of the field `mpi`, which the caller owns. It is null unless MPI was profiled. */
json_t *mpi_json__build(const struct summary *summary);
