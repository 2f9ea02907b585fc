/* An MPI error handler that throws, through MPI, BLACS and PBLAS. */
#include "grid.h"

#include <cstdio>
#include <mpi.h>
#include <stdexcept>

static void throw_error(MPI_Comm * /*communicator*/, int * /*code*/, ...)
{
    throw std::runtime_error("MPI failed");
}

STEP(truncate)
{
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    int caught = 0;

    MPI_Comm_create_errhandler(throw_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    for (int i = number(argument); i > 0; i--) {
        try {
            copy_across(4);
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    if (caught > 0)
        std::printf("caught %d\n", caught);
}
