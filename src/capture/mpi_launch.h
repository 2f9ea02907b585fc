/* What a launcher tells of the ranks that it starts. */
#pragma once

#include <stdint.h>

/* A text that is the same in all ranks of one launch, on any node, and differs between launches.
 * The caller owns it; NULL if there is none. */
char *mpi_launch__world(int pid, char **environment);

/* The number of ranks; 0 if it is not told. */
uint32_t mpi_launch__size(char **environment);
