/* Each collective once. A block is n ints, or in the vector forms n (r + 1) for rank r. */
#include "traffic.h"

#define WORLD MPI_COMM_WORLD
#define ROOT 1
#define SLOT 256

struct blocks {
    int growing[MOST_RANKS], own[MOST_RANKS], even[MOST_RANKS];
    int places[MOST_RANKS], byte_places[MOST_RANKS];
    /* To an odd rank doubles, and to an even one ints. */
    MPI_Datatype to[MOST_RANKS], from[MOST_RANKS];
};

static struct blocks blocks_of(int count)
{
    struct blocks blocks;

    for (int i = 0; i < MOST_RANKS; i++) {
        blocks.growing[i] = count * (i + 1);
        blocks.own[i] = count * (rank + 1);
        blocks.even[i] = count;
        blocks.places[i] = i * SLOT;
        blocks.byte_places[i] = i * SLOT * (int)sizeof(double);
        blocks.to[i] = i % 2 ? MPI_DOUBLE : MPI_INT;
        blocks.from[i] = rank % 2 ? MPI_DOUBLE : MPI_INT;
    }
    return blocks;
}

void step_collectives(int n)
{
    struct blocks b = blocks_of(n);
    MPI_Request request;

    MPI_Barrier(WORLD);
    MPI_Bcast(in, n, MPI_INT, ROOT, WORLD);
    MPI_Reduce(out, in, n, MPI_INT, MPI_SUM, ROOT, WORLD);
    MPI_Allreduce(out, in, n, MPI_INT, MPI_SUM, WORLD);
    MPI_Scan(out, in, n, MPI_INT, MPI_SUM, WORLD);
    MPI_Gather(out, n, MPI_INT, in, n, MPI_INT, ROOT, WORLD);
    MPI_Scatter(out, n, MPI_INT, in, n, MPI_INT, ROOT, WORLD);
    MPI_Allgather(out, n, MPI_INT, in, n, MPI_INT, WORLD);
    MPI_Gatherv(out, *b.own, MPI_INT, in, b.growing, b.places, MPI_INT, ROOT, WORLD);
    MPI_Scatterv(out, b.growing, b.places, MPI_INT, in, *b.own, MPI_INT, ROOT, WORLD);
    MPI_Allgatherv(out, *b.own, MPI_INT, in, b.growing, b.places, MPI_INT, WORLD);
    MPI_Alltoall(out, n, MPI_INT, in, n, MPI_INT, WORLD);
    MPI_Alltoallv(out, b.growing, b.places, MPI_INT, in, b.own, b.places, MPI_INT, WORLD);
    MPI_Alltoallw(out, b.even, b.byte_places, b.to, in, b.even, b.byte_places, b.from, WORLD);
    MPI_Reduce_scatter(out, in, b.growing, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter_block(out, in, n, MPI_INT, MPI_SUM, WORLD);
    MPI_Ialltoall(out, n, MPI_INT, in, n, MPI_INT, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* The count and type that MPI ignores are nonsense. */
void step_in_place(int n)
{
    struct blocks b = blocks_of(n);
    MPI_Datatype none = MPI_DATATYPE_NULL, type = rank == ROOT ? none : MPI_INT;
    void *buffer = rank == ROOT ? MPI_IN_PLACE : out;
    int wrong = rank == ROOT ? 999 : 0;

    MPI_Allreduce(MPI_IN_PLACE, in, n, MPI_INT, MPI_SUM, WORLD);
    MPI_Gather(buffer, n + wrong, type, in, n, MPI_INT, ROOT, WORLD);
    MPI_Scatter(in, n, MPI_INT, buffer, n + wrong, type, ROOT, WORLD);
    MPI_Allgather(MPI_IN_PLACE, 999, none, in, n, MPI_INT, WORLD);
    MPI_Gatherv(buffer, *b.own + wrong, type, in, b.growing, b.places, MPI_INT, ROOT, WORLD);
    MPI_Scatterv(in, b.growing, b.places, MPI_INT, buffer, *b.own + wrong, type, ROOT, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, 999, none, in, b.growing, b.places, MPI_INT, WORLD);
    MPI_Alltoall(MPI_IN_PLACE, 999, none, in, n, MPI_INT, WORLD);
    MPI_Alltoallv(MPI_IN_PLACE, b.own, b.places, none, in, b.even, b.places, MPI_INT, WORLD);
}

/* Between the last rank and the others, with rank 0 as the root. */
void step_across(int n)
{
    int is_last = rank == size - 1, root = is_last ? 0 : rank ? MPI_PROC_NULL : MPI_ROOT;
    MPI_Comm side, between;

    MPI_Comm_split(WORLD, is_last, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, is_last ? 0 : size - 1, 30, &between);
    MPI_Bcast(in, n, MPI_INT, root, between);
    MPI_Gather(out, n, MPI_INT, in, n, MPI_INT, root, between);
    MPI_Alltoall(out, n, MPI_INT, in, n, MPI_INT, between);
}

void step_window(int n)
{
    MPI_Win window;
    int *memory;

    MPI_Win_allocate(ROOM, sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, n, MPI_INT, right, 0, n, MPI_INT, window);
    MPI_Get(in, 2 * n, MPI_INT, right, n, 2 * n, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

/* A read sets only a status's count. */
static MPI_Status *dirty(MPI_Status *status)
{
    MPI_Status_set_cancelled(status, 1);
    return status;
}

/* The first read asks for more than the file has. */
void step_file(int n)
{
    MPI_File file;
    MPI_Status status;
    MPI_Request request;

    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 4L * n * rank, out, n, MPI_INT, &status);
    MPI_File_sync(file);
    MPI_Barrier(WORLD);
    MPI_File_read_at(file, 0, in, ROOM, MPI_INT, dirty(&status));
    MPI_File_iread_at(file, 0, in, n, MPI_INT, &request);
    // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it knows no file requests
    MPI_Wait(&request, dirty(&status));
    MPI_File_read_at_all_begin(file, 0, in, n, MPI_INT);
    MPI_File_read_at_all_end(file, in, dirty(&status));
    MPI_File_close(&file);
}

/* Large counts, and a persistent collective that is started twice. */
void step_version_4(int n)
{
#if MPI_VERSION >= 4
    MPI_Count counts[MOST_RANKS];
    MPI_Aint places[MOST_RANKS];
    MPI_Request request;
    MPI_Status status;

    for (int i = 0; i < size; i++) {
        counts[i] = n;
        places[i] = (MPI_Aint)i * SLOT;
    }
    MPI_Alltoallv_c(out, counts, places, MPI_INT, in, counts, places, MPI_INT, WORLD);
    MPI_Send_c(out, 1L << 33, MPI_INT, MPI_PROC_NULL, 31, WORLD);
    MPI_Send_c(out, n, MPI_INT, right, 31, WORLD);
    MPI_Recv_c(in, ROOM, MPI_INT, left, 31, WORLD, &status);
    MPI_Allreduce_init(out, in, n, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
    for (int i = 0; i < 2; i++) {
        MPI_Start(&request);
        MPI_Wait(&request, &status);
    }
    MPI_Request_free(&request);
#else
    MPI_Abort(WORLD, n);
#endif
}
