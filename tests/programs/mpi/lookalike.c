/* lookalike RANKS: rank 7 of a large job, with objects that are built like Open MPI's but have
 * their fields in other places. Nothing is sent. */
#include <stdint.h>
#include <stdlib.h>

#define MOST_RANKS 40000
#define OWN_RANK 7
#define JOB 0x12340002u

struct type {
    char head[56];
    long size;
};

struct process {
    char head[72];
    uint32_t job, rank;
};

struct group {
    char head[24];
    int size;
    char more[20];
    uintptr_t *members;
};

struct comm {
    char head[100];
    int rank;
    struct group *peers, *local;
};

#define ROUTINE(name, ...)                                                                         \
    int name(__VA_ARGS__);                                                                         \
    __attribute__((noinline)) int name(__VA_ARGS__)

ROUTINE(PMPI_Type_size_x, const struct type *type, long *size)
{
    *size = type->size;
    return 0;
}

ROUTINE(PMPI_Comm_rank, const struct comm *comm, int *rank)
{
    *rank = comm->rank;
    return 0;
}

ROUTINE(PMPI_Comm_size, const struct comm *comm, int *size)
{
    *size = comm->local->size;
    return 0;
}

ROUTINE(PMPI_Comm_remote_size, const struct comm *comm, int *size)
{
    *size = comm->peers->size;
    return 0;
}

static volatile int calls;

/* Each differs, or the compiler could make them one. */
ROUTINE(MPI_Send, void)
{
    return calls += 1;
}

ROUTINE(MPI_Alltoallv, void)
{
    return calls += 2;
}

ROUTINE(MPI_Alltoallw, void)
{
    return calls += 3;
}

static struct comm world;
struct comm *ompi_mpi_comm_world_addr = &world;

typedef int send_t(void *, int, struct type *, int, int, struct comm *);
typedef int exchange_t(void *, int *, int *, void *, void *, int *, int *, void *, struct comm *);

/* What stands for a process that has no object. */
static uintptr_t placeholder(uint32_t job, uint32_t rank)
{
    return (uintptr_t)rank << 32 | (job & 0xffff0000) | (job & 0xffff) << 1 | 1;
}

int main(int count, char **arguments)
{
    static uintptr_t members[MOST_RANKS];
    static int counts[MOST_RANKS];
    static struct type type = {.size = 24}, *types[MOST_RANKS];
    static struct process own = {.job = JOB, .rank = OWN_RANK};
    static struct group everyone = {.members = members};
    void *volatile send = MPI_Send, *volatile vector = MPI_Alltoallv,
                   *volatile typed = MPI_Alltoallw;
    long ranks = count == 2 ? strtol(arguments[1], NULL, 10) : 0;

    if (ranks <= OWN_RANK || ranks > MOST_RANKS)
        return 2;
    for (int i = 0; i < ranks; i++) {
        members[i] = i == OWN_RANK ? (uintptr_t)&own : placeholder(JOB, i);
        counts[i] = i;
        types[i] = &type;
    }
    everyone.size = (int)ranks;
    world = (struct comm){.rank = OWN_RANK, .peers = &everyone, .local = &everyone};
    ((exchange_t *)vector)(NULL, counts, NULL, &type, NULL, NULL, NULL, NULL, &world);
    ((exchange_t *)typed)(NULL, counts, NULL, types, NULL, NULL, NULL, NULL, &world);

    /* The last rank of this job, and the first of another. */
    uintptr_t two[] = {members[ranks - 1], placeholder(JOB + 1, 0)};
    struct group others = {.size = 2, .members = two};
    struct comm between = {.rank = OWN_RANK, .peers = &others, .local = &everyone};
    for (int peer = 0; peer < 2; peer++)
        ((send_t *)send)(NULL, 2, &type, peer, 0, &between);
    return 0;
}
