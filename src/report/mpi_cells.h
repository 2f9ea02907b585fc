/* MPI's counts, sizes and spreads as short texts, with the marks of their quality. */
#pragma once

#include "profile/mpi_summary.h"
#include "report/page.h"

/* The sizes from `bytes` up to twice that, less one: "1 to <2 KiB". */
struct cell mpi_cell__octave(uint64_t bytes);

enum mpi_unit {
    MPI_UNIT_TIME, /* nanoseconds */
    MPI_UNIT_COUNT,
    MPI_UNIT_BYTES,
    MPI_UNIT_SHARE, /* from 0 to 1 */
    MPI_UNIT_RATE,  /* a plain number */
};

struct cell mpi_cell__value(struct page *page, double value, enum mpi_unit unit,
                            enum quality quality);
struct cell mpi_cell__calls(struct page *page, struct mpi_count calls);
struct cell mpi_cell__volume(struct page *page, struct mpi_count bytes);

/* The share of one inexact time in another. */
struct cell mpi_cell__part(struct page *page, struct figure part, struct figure whole);
