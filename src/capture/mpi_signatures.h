/* Which argument of an MPI routine is which. Routines that agree in that share a number. */
#pragma once

#include "mpi_maps.h"

#include <stdint.h>

/* For a routine of the MPI group, under either of its names. Never 0. */
uint32_t mpi_signatures__number(const char *name);

/* Numbers are below this. */
uint32_t mpi_signatures__count(void);

struct mpi_signature mpi_signatures__get(uint32_t number);
