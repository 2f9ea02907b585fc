/* Numbers from rank 0 to rank 1, one by one or in one message. */
#include "proof.h"

#include <mpi.h>

int main(int count, char **arguments)
{
    int numbers = count > 2 ? (int)strtol(arguments[2], NULL, 10) : 1, rank;
    int each = has_fault(count, arguments) ? 1 : numbers;
    double *values = new_matrix(numbers, 1);
    struct watch watch = {0};

    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    start(&watch);
    for (int i = 0; i < numbers; i += each) {
        if (rank == 0)
            MPI_Send(values + i, each, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD); /* the fault */
        else
            MPI_Recv(values + i, each, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    stop(&watch);
    MPI_Finalize();
    return show(watch);
}
