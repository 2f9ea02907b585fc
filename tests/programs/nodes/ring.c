/* ring [FILE]: in the region "halo", rank r sends the next rank 10 (r + 1) messages of 1,000 bytes.
 * Then come 5 reductions of a double, and 3 products of 50 by 50 matrices. With FILE, each rank
 * first writes its pid to FILE.RANK and waits for FILE. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

#define ORDER 50
#define MESSAGE_BYTES 1000

void dgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc);

static void pause_for(const char *path, int rank)
{
    char own[4096];

    snprintf(own, sizeof(own), "%s.%d", path, rank);

    FILE *file = fopen(own, "w");
    if (!file || fprintf(file, "%d\n", getpid()) < 0 || fclose(file))
        MPI_Abort(MPI_COMM_WORLD, 1);
    while (access(path, F_OK))
        usleep(10000);
}

static void pass_round(int rank, int size)
{
    static char message[MESSAGE_BYTES];
    int before = (rank + size - 1) % size;

    for (int turn = 0; turn < 2; turn++) {
        int sends = turn == rank % 2;

        for (int i = 0; sends && i < 10 * (rank + 1); i++)
            MPI_Send(message, MESSAGE_BYTES, MPI_CHAR, (rank + 1) % size, 0, MPI_COMM_WORLD);
        for (int i = 0; !sends && i < 10 * (before + 1); i++)
            MPI_Recv(message, MESSAGE_BYTES, MPI_CHAR, before, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
}

int main(int count, char **arguments)
{
    static double a[ORDER * ORDER], c[ORDER * ORDER];
    const int order = ORDER;
    double one = 1, sum;
    int rank, size;

    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (count > 1)
        pause_for(arguments[1], rank);
    MPI_Pcontrol(1, "halo");
    if (size > 1)
        pass_round(rank, size);
    MPI_Pcontrol(-1, "halo");
    for (int i = 0; i < 5; i++)
        MPI_Allreduce(&one, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < 3; i++)
        dgemm_("N", "N", &order, &order, &order, &one, a, &order, a, &order, &one, c, &order);
    return MPI_Finalize();
}
