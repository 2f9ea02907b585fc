/* Where an MPI library keeps the sizes and ranks of its objects, as its own code tells. */
#pragma once

#include "mpi_maps.h"
#include "sites/binary.h"

struct mpi_library {
    struct mpi_layout layout;           /* its addresses are the file's own */
    uint64_t code_address, code_offset; /* of one place in its code */
    unsigned routines;                  /* how many of the MPI group it defines */
};

/* What cannot be learnt is left 0. */
struct mpi_library mpi_layout__read(const struct binary *binary);

/* The layout in a process that has `code_offset` at `address`. */
struct mpi_layout mpi_layout__place(const struct mpi_library *library, uint64_t address);
