/* exchange FILE MESSAGES BYTES
 *
 * An MPI program of one rank. Once FILE exists, it sends itself those messages. */
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_BYTES 4096
#define LOOK_US 10000

int main(int argc, char **argv)
{
    static char out[MAX_BYTES], in[MAX_BYTES];

    if (argc != 4)
        return 2;
    while (access(argv[1], F_OK))
        usleep(LOOK_US);
    MPI_Init(NULL, NULL);
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
        MPI_Request request;

        MPI_Irecv(in, MAX_BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
        MPI_Send(out, (int)strtol(argv[3], NULL, 10), MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}
