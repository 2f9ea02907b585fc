/* MPI's part of the text and JSON reports. */
#pragma once

#include "profile/summary.h"
#include "report/page.h"
#include "report/stream.h"

/* Unless MPI was profiled, it writes at most warnings on files that do not belong together. */
void mpi_text__write(const struct summary *summary, struct page *page, bool all);

/* The member `mpi`. Its `pairs` is null unless MPI was profiled. */
void mpi_json__write(struct stream *stream, const struct summary *whole);
