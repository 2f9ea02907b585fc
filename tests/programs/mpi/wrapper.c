/* A PMPI wrapper that does for point-to-point calls what IPM does: it times them, and asks MPI for
 * each message's size and world rank. At the end each rank writes pairs.RANK, with a line of
 * "from to messages bytes" for each receiver. For programs with one thread that calls MPI. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_RANKS 64

static struct {
    long messages, bytes;
} pairs[MOST_RANKS];

static double seconds;

static int world_rank(MPI_Comm comm, int peer)
{
    MPI_Group group, world;
    int is_inter, rank;

    if (comm == MPI_COMM_WORLD)
        return peer;
    PMPI_Comm_test_inter(comm, &is_inter);
    (is_inter ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm, &group);
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_translate_ranks(group, 1, &peer, world, &rank);
    PMPI_Group_free(&group);
    PMPI_Group_free(&world);
    return rank;
}

static void note(int count, MPI_Datatype type, int peer, MPI_Comm comm)
{
    int size;

    if (peer == MPI_PROC_NULL)
        return;

    int to = world_rank(comm, peer);
    if (to < 0 || to >= MOST_RANKS)
        abort();
    PMPI_Type_size(type, &size);
    pairs[to].messages++;
    pairs[to].bytes += (long)count * size;
}

#define TIMED(call)                                                                                \
    double start = PMPI_Wtime();                                                                   \
    int result = call;                                                                             \
    seconds += PMPI_Wtime() - start;                                                               \
    return result

#define MESSAGE const void *buffer, int count, MPI_Datatype type, int peer, int tag

#define BLOCKING(name)                                                                             \
    int MPI_##name(MESSAGE, MPI_Comm comm)                                                         \
    {                                                                                              \
        note(count, type, peer, comm);                                                             \
        TIMED(PMPI_##name(buffer, count, type, peer, tag, comm));                                  \
    }

#define NONBLOCKING(name)                                                                          \
    int MPI_##name(MESSAGE, MPI_Comm comm, MPI_Request *request)                                   \
    {                                                                                              \
        note(count, type, peer, comm);                                                             \
        TIMED(PMPI_##name(buffer, count, type, peer, tag, comm, request));                         \
    }

BLOCKING(Send)
BLOCKING(Ssend)
BLOCKING(Rsend)
BLOCKING(Bsend)
NONBLOCKING(Isend)
NONBLOCKING(Issend)
NONBLOCKING(Irsend)
NONBLOCKING(Ibsend)

int MPI_Sendrecv(MESSAGE, void *into, int room, MPI_Datatype into_type, int source, int into_tag,
                 MPI_Comm comm, MPI_Status *status)
{
    note(count, type, peer, comm);
    TIMED(PMPI_Sendrecv(buffer, count, type, peer, tag, into, room, into_type, source, into_tag,
                        comm, status));
}

int MPI_Recv(void *buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    TIMED(PMPI_Recv(buffer, count, type, peer, tag, comm, status));
}

int MPI_Finalize(void)
{
    char name[32];
    int rank;

    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    snprintf(name, sizeof(name), "pairs.%d", rank);

    FILE *file = fopen(name, "w");
    if (!file)
        abort();
    fprintf(file, "# %f s\n", seconds);
    for (int to = 0; to < MOST_RANKS; to++)
        if (pairs[to].messages)
            fprintf(file, "%d %d %ld %ld\n", rank, to, pairs[to].messages, pairs[to].bytes);
    fclose(file);
    return PMPI_Finalize();
}
