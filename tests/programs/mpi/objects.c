/* Traffic through communicators and datatypes of many kinds. */
#include "traffic.h"

/* More than MPICH keeps in its static arrays. */
#define MANY 20
#define ORDERS 6

static MPI_Comm comms[MANY + ORDERS + 2];
static MPI_Datatype vectors[MANY];
static int comm_count;

/* A world rank's colour and key in each way of splitting. */
static void split(int order)
{
    const int colours[ORDERS] = {rank / 2, rank % 2, rank % 3 == 2, 0, 0, rank == 0};
    const int keys[ORDERS] = {rank, rank, rank, -rank, (rank * 3 + 1) % 5, rank};

    MPI_Comm_split(MPI_COMM_WORLD, colours[order], keys[order], &comms[comm_count++]);
}

void step_make(int unused)
{
    MPI_Comm *odd_or_even = &comms[1], between;

    (void)unused;
    for (int order = 0; order < ORDERS; order++)
        split(order);
    MPI_Intercomm_create(*odd_or_even, 0, MPI_COMM_WORLD, 1 - rank % 2, 20, &between);
    comms[comm_count++] = between;
    MPI_Intercomm_merge(between, !(rank % 2), &comms[comm_count++]);
    for (int i = 0; i < MANY; i++) {
        MPI_Comm_dup(i % 2 ? comms[3] : MPI_COMM_WORLD, &comms[comm_count++]);
        MPI_Type_vector(i + 1, 2, 3, MPI_INT, &vectors[i]);
        MPI_Type_commit(&vectors[i]);
    }
}

/* To every peer, with a size that tells the communicator and the peer's number in it. */
static void exchange(MPI_Comm comm, int count)
{
    MPI_Request requests[MOST_RANKS];
    MPI_Status statuses[MOST_RANKS];
    int is_inter, peers;

    MPI_Comm_test_inter(comm, &is_inter);
    if (is_inter)
        MPI_Comm_remote_size(comm, &peers);
    else
        MPI_Comm_size(comm, &peers);
    for (int peer = 0; peer < peers; peer++)
        MPI_Isend(out, count * (peer + 1) + rank, MPI_CHAR, peer, 21, comm, &requests[peer]);
    for (int peer = 0; peer < peers; peer++)
        MPI_Recv(in, ROOM, MPI_CHAR, MPI_ANY_SOURCE, 21, comm, statuses);
    // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it cannot count the requests
    MPI_Waitall(peers, requests, statuses);
}

void step_communicators(int count)
{
    for (int i = 0; i < comm_count; i++)
        exchange(comms[i], count + i);
    exchange(MPI_COMM_SELF, count);
}

/* Through a duplicate's duplicate, and then through a communicator that takes over its handle. */
void step_reuse(int count)
{
    MPI_Comm first, second;

    MPI_Comm_dup(MPI_COMM_WORLD, &first);
    MPI_Comm_dup(first, &second);
    MPI_Sendrecv_replace(in, count, MPI_INT, right, 23, left, 23, second, MPI_STATUS_IGNORE);
    MPI_Comm_free(&second);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &second);
    MPI_Sendrecv_replace(in, 1, MPI_INT, rank, 23, rank, 23, second, MPI_STATUS_IGNORE);
}

static void shift(int count, MPI_Datatype type)
{
    MPI_Sendrecv(out, count, type, right, 22, in, count, type, left, 22, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

/* For each of `count`: 8 (1 + ... + 20) bytes in vectors, 12 in a pair, and 2 (1 + ... + 5) in
 * types that take each other's handle. */
void step_types(int count)
{
    for (int i = 0; i < MANY; i++)
        shift(count, vectors[i]);
    shift(count, MPI_DOUBLE_INT);
    for (int length = 1; length <= 5; length++) {
        MPI_Datatype type;

        MPI_Type_contiguous(length, MPI_SHORT, &type);
        MPI_Type_commit(&type);
        shift(count, type);
        MPI_Type_free(&type);
    }
}
