/* Rank 0 sends to rank 1 in every way that there is, each message with a size of its own. Rank 1
 * prints the size of each as it completes, from the message's content. */
#include <mpi.h>
#include <stdio.h>

#define WORLD MPI_COMM_WORLD
#define ROOM 64

static int rank, sent;
static unsigned char outbox[ROOM], inbox[4][ROOM];

static void send_next(int to, int tag, MPI_Comm comm)
{
    outbox[0] = ++sent;
    MPI_Send(outbox, sent, MPI_BYTE, to, tag, comm);
}

static void tell(int box)
{
    printf("%d\n", inbox[box][0]);
}

static void receive(int from, int tag, MPI_Comm comm)
{
    MPI_Recv(inbox[0], ROOM, MPI_BYTE, from, tag, comm, MPI_STATUS_IGNORE);
    tell(0);
}

/* The same tag on each, received in the other order. */
static void by_communicators(void)
{
    MPI_Comm comms[4] = {WORLD};

    MPI_Comm_dup(WORLD, &comms[1]);
    MPI_Comm_free(&comms[1]);
    MPI_Comm_split(WORLD, 0, -rank, &comms[1]);
    MPI_Comm_dup(WORLD, &comms[2]);
    MPI_Cart_create(comms[2], 1, (int[]){2}, (int[]){0}, 0, &comms[3]);
    for (int i = 0; i < 4; i++) {
        if (rank == 0)
            send_next(i != 1, 0, comms[i]);
        else
            receive(3 - i == 1, 0, comms[3 - i]);
    }
}

static void by_requests(void)
{
    MPI_Request requests[4];
    MPI_Status status;
    int index;

    if (rank == 0) {
        MPI_Barrier(WORLD);
        for (int i = 0; i < 3; i++)
            send_next(1, 1, WORLD);
        return;
    }
    MPI_Irecv(inbox[3], ROOM, MPI_BYTE, 0, 1, WORLD, &requests[3]);
    MPI_Cancel(&requests[3]);
    MPI_Wait(&requests[3], &status);
    MPI_Irecv(inbox[0], ROOM, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
    MPI_Irecv(inbox[1], ROOM, MPI_BYTE, 0, MPI_ANY_TAG, WORLD, &requests[1]);
    MPI_Irecv(inbox[2], ROOM, MPI_BYTE, MPI_ANY_SOURCE, 1, WORLD, &requests[2]);
    MPI_Barrier(WORLD);
    MPI_Wait(&requests[2], MPI_STATUS_IGNORE);
    tell(2);
    MPI_Waitany(2, requests, &index, &status);
    tell(index);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    tell(1 - index);
}

static void by_persistent_request(void)
{
    MPI_Request request;

    if (rank == 0) {
        send_next(1, 2, WORLD);
        send_next(1, 2, WORLD);
        return;
    }
    MPI_Recv_init(inbox[0], ROOM, MPI_BYTE, 0, 2, WORLD, &request);
    for (int i = 0; i < 2; i++) {
        MPI_Start(&request);
        /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it knows no persistent requests */
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        tell(0);
    }
    MPI_Request_free(&request);
}

static void by_probes(void)
{
    MPI_Message message;
    MPI_Status status;

    if (rank == 0) {
        for (int tag = 3; tag <= 5; tag++)
            send_next(1, tag, WORLD);
        return;
    }
    MPI_Probe(MPI_ANY_SOURCE, 4, WORLD, &status);
    receive(0, 4, WORLD);
    MPI_Mprobe(0, MPI_ANY_TAG, WORLD, &message, &status);
    MPI_Mrecv(inbox[0], ROOM, MPI_BYTE, &message, &status);
    tell(0);
    MPI_Sendrecv(outbox, 1, MPI_BYTE, MPI_PROC_NULL, 0, inbox[0], ROOM, MPI_BYTE, 0, 5, WORLD,
                 &status);
    tell(0);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    by_communicators();
    by_requests();
    by_persistent_request();
    by_probes();
    MPI_Finalize();
    return 0;
}
