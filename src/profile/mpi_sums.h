/* The arithmetic behind MPI's summary, for this folder alone. */
#pragma once

#include "profile/mpi_summary.h"

/* A lower bound of 0 says nothing, so it is unknown. */
struct mpi_count mpi_count__of(uint64_t value, bool exact);
void mpi_count__add(struct mpi_count *sum, struct mpi_count part);
void mpi_traffic__add(struct mpi_traffic *sum, const struct mpi_traffic *part);

/* Each makes lower bounds of the figures. */
void mpi_count__weaken(struct mpi_count *count);
void mpi_traffic__weaken(struct mpi_traffic *traffic);

void mpi_spread__add(struct mpi_spread *spread, const struct process *process, double value,
                     enum quality quality);

/* Adds one rank's figures to all but `by_call`. */
void mpi_totals__add(struct mpi_totals *totals, const struct process *process,
                     const struct mpi_traffic *traffic, struct mpi_count wall_ns, uint64_t span_ns);

/* Sorts an array of struct mpi_pair_summary, and joins those of the same ranks. */
void mpi_pairs__settle(GArray *pairs);

/* The bucket of a size. */
uint64_t mpi_size__start(uint64_t bytes);

/* Adds to an array of struct mpi_size_summary, which stays in order. */
void mpi_sizes__add(GArray *sizes, uint64_t bytes, const struct mpi_traffic *traffic);
