/* A program with its own stand-ins for MPI, as serial builds of parallel codes have. */
#include <stdio.h>

int MPI_Send(const void *buffer, int count, int type, int peer, int tag, int comm);

static volatile int total;

__attribute__((noinline)) int MPI_Send(const void *buffer, int count, int type, int peer, int tag,
                                       int comm)
{
    total += count + type + peer + tag + comm;
    return puts(buffer) < 0;
}

int main(void)
{
    int (*volatile send)(const void *, int, int, int, int, int) = MPI_Send;

    for (int i = 0; i < 3; i++)
        send("sent", 4, 1, 0, 0, 0);
    return 0;
}
