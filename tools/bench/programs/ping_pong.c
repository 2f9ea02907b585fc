/* ping_pong BYTES SECONDS: two ranks pass one message back and forth. Prints the mean round trip in
 * the second half of the run. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define BATCH 100

static char message[1 << 20];

/* Rank 0 ends a stretch by sending a tag of 1. Returns the seconds of one round trip. */
static double play(int rank, int bytes, double seconds)
{
    double start = MPI_Wtime();
    MPI_Status status = {0};
    long trips = 0;

    for (; !status.MPI_TAG; trips++) {
        int is_last = !rank && trips % BATCH == 0 && MPI_Wtime() - start > seconds;

        if (!rank)
            MPI_Send(message, bytes, MPI_CHAR, 1, is_last, MPI_COMM_WORLD);
        MPI_Recv(message, bytes, MPI_CHAR, !rank, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        if (rank)
            MPI_Send(message, bytes, MPI_CHAR, 0, status.MPI_TAG, MPI_COMM_WORLD);
    }
    return (MPI_Wtime() - start) / (double)trips;
}

int main(int count, char **arguments)
{
    long bytes = count == 3 ? strtol(arguments[1], NULL, 10) : -1;
    int rank;

    if (bytes < 0 || bytes > (long)sizeof(message)) {
        fputs("usage: ping_pong BYTES SECONDS\n", stderr);
        return 2;
    }

    double half = strtod(arguments[2], NULL) / 2;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    play(rank, (int)bytes, half);

    double trip = play(rank, (int)bytes, half);
    if (!rank)
        printf("trip_s %.12f\n", trip);
    return MPI_Finalize();
}
