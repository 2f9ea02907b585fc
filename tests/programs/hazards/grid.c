/* PBLAS on two ranks. */
#include "grid.h"

#include <mpi.h>

#define LENGTH 8

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int columns);
void pdcopy_(const int *length, const double *x, const int *x_row, const int *x_column,
             const int *x_layout, const int *x_stride, double *y, const int *y_row,
             const int *y_column, const int *y_layout, const int *y_stride);

void copy_across(int room)
{
    const int one = 1, two = 2;
    double column[LENGTH] = {0};
    int context, rank;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    Cblacs_get(-1, 0, &context);
    Cblacs_gridinit(&context, "R", 1, 2);

    const int layout[] = {1, context, LENGTH, 2, LENGTH, 1, 0, 0, LENGTH};
    const int length = rank == 0 ? LENGTH : room;
    if (rank == 0)
        column[0] = 42;
    pdcopy_(&length, column, &one, &one, layout, &one, column, &one, &two, layout, &one);
    require(column[0] == 42, "the result of pdcopy_");
}

STEP(init)
{
    MPI_Init(NULL, NULL);
}

STEP(copy)
{
    for (int i = number(argument); i > 0; i--)
        copy_across(LENGTH);
}

STEP(finalize)
{
    MPI_Finalize();
}
