/* Two seconds of work on two ranks, split 3 to 1 or evenly. The work is sleep, which a busy machine
 * does not stretch. Each rank prints how long its part took. */
#include "proof.h"

#include <mpi.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    struct watch watch = {0};
    int rank;

    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    start(&watch);
    usleep(!has_fault(count, arguments) ? 1000000 : rank ? 500000 : 1500000);
    stop(&watch);
    MPI_Barrier(MPI_COMM_WORLD); /* the fault */
    MPI_Finalize();
    return show(watch);
}
