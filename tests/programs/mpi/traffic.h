/* The steps of the traffic program. Each is run by all ranks, with the number from its argument. */
#pragma once

#include <mpi.h>

#define MOST_RANKS 8
#define ROOM 16384

/* In MPI_COMM_WORLD. */
extern int rank, size, right, left;
extern double out[ROOM], in[ROOM];

void step_collectives(int count);
void step_in_place(int count);
void step_across(int count);
void step_window(int count);
void step_file(int count);
void step_version_4(int count);

void step_make(int unused);
void step_communicators(int count);
void step_reuse(int count);
void step_types(int count);
