/* waits faulty|mended PATTERN...: four ranks go through each pattern. A faulty one prints its name
 * and the seconds that were lost, by the program's own clocks.
 *
 * Sleeping stands for work. Ranks also see each other's progress through a shared file, so that the
 * scheduler decides neither whether there is a wait nor who has it. */
#include <fcntl.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define RANKS 4
#define MOST_PATTERNS 16
#define WORK_US 500000
#define LARGE (1 << 20)
#define TOO_MANY 257
#define WORLD MPI_COMM_WORLD

struct board {
    _Atomic double at[RANKS][RANKS]; /* when each rank came to each of its points; 0 until then */
};

static struct board *board;
static int rank, value, result;
static char large[LARGE];
static MPI_Comm reversed;

static void reach(int point)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    board->at[rank][point] = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double await(int other, int point)
{
    while (!board->at[other][point])
        usleep(500);
    return board->at[other][point];
}

static void work_after(int first, int last)
{
    for (int other = first; other <= last; other++)
        await(other, 0);
    usleep(WORK_US);
}

/* What ranks `first` to `last` lost, from their point 0 until that time. */
static double lost_until(double time, int first, int last)
{
    double lost = 0;

    for (int other = first; other <= last; other++)
        lost += time - await(other, 0);
    return lost;
}

static double late_sender(bool faulty)
{
    MPI_Request request;

    if (rank == 0) {
        if (faulty)
            work_after(1, 1);
        reach(0);
        /* late-sender: cause */
        MPI_Send(&value, 1, MPI_INT, RANKS - 2, 7, reversed);
        reach(1);
    } else if (rank == 1 && faulty) {
        reach(0);
        /* late-sender: site */
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 7, reversed, MPI_STATUS_IGNORE);
    } else if (rank == 1) {
        reach(0);
        MPI_Irecv(&value, 1, MPI_INT, RANKS - 1, 7, reversed, &request);
        await(0, 1);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    return lost_until(await(0, 0), 1, 1);
}

static double late_receiver(bool faulty)
{
    MPI_Request request;

    if (rank == 0 && faulty) {
        reach(0);
        /* late-receiver: site */
        MPI_Send(large, LARGE, MPI_CHAR, 1, 0, WORLD);
    } else if (rank == 0) {
        MPI_Isend(large, LARGE, MPI_CHAR, 1, 0, WORLD, &request);
        reach(0);
        await(1, 1);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (rank == 1) {
        work_after(0, 0);
        reach(0);
        /* late-receiver: cause */
        MPI_Irecv(large, LARGE, MPI_CHAR, 0, 0, WORLD, &request);
        reach(1);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    return lost_until(await(1, 0), 0, 0);
}

/* Rank 1 waits for rank 0 by its own fault, which makes a late sender too. */
static double blocked_sender(bool faulty)
{
    if (rank == 0) {
        if (faulty)
            work_after(1, 2);
        reach(0);
        MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD);
        reach(1);
    } else if (rank == 1 && faulty) {
        reach(0);
        MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        /* blocked-sender: cause */
        MPI_Send(&value, 1, MPI_INT, 2, 0, WORLD);
    } else if (rank == 1) {
        MPI_Send(&value, 1, MPI_INT, 2, 0, WORLD);
        reach(0);
        await(0, 1);
        MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    } else if (rank == 2) {
        await(1, 0);
        reach(0);
        /* blocked-sender: site */
        MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    }
    return lost_until(await(0, 0), 2, 2);
}

static void share_without_waiting(void)
{
    MPI_Request request;

    MPI_Ibcast(&value, 1, MPI_INT, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static double multiple_output(bool faulty)
{
    double lost = 0;

    if (!faulty) {
        share_without_waiting();
        return 0;
    }
    for (int other = 1; other < RANKS; other++) {
        if (rank == 0) {
            work_after(1, RANKS - 1);
            reach(other);
            /* multiple-output: cause */
            MPI_Send(&value, 1, MPI_INT, other, 0, WORLD);
        } else if (rank == other) {
            reach(0);
            /* multiple-output: site */
            MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        }
    }
    for (int other = 1; other < RANKS; other++)
        lost += lost_until(await(0, other), other, other);
    return lost;
}

static double wrong_order(bool faulty)
{
    if (rank == 0) {
        MPI_Send(&value, 1, MPI_INT, 1, 1, WORLD);
        reach(1);
        if (faulty)
            work_after(1, 1);
        reach(0);
        /* wrong-order: cause */
        MPI_Send(&value, 1, MPI_INT, 1, 2, WORLD);
        reach(2);
    } else if (rank == 1) {
        await(0, 1);
        reach(0);
        /* wrong-order: site */
        MPI_Recv(&value, 1, MPI_INT, 0, faulty ? 2 : 1, WORLD, MPI_STATUS_IGNORE);
        await(0, 2);
        MPI_Recv(&value, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    }
    return lost_until(await(0, 0), 1, 1);
}

static void arrive_with_rank_0_last(void)
{
    if (rank == 0)
        work_after(1, RANKS - 1);
    reach(0);
}

static double wait_at_barrier(bool faulty)
{
    if (!faulty)
        return 0;
    arrive_with_rank_0_last();
    /* wait-at-barrier: site, wait-at-barrier: cause */
    MPI_Barrier(reversed);
    return lost_until(await(0, 0), 1, RANKS - 1);
}

static double wait_at_nxn(bool faulty)
{
    MPI_Request request;

    if (!faulty) {
        MPI_Iallreduce(&value, &result, 1, MPI_INT, MPI_SUM, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        return 0;
    }
    arrive_with_rank_0_last();
    /* wait-at-nxn: site, wait-at-nxn: cause */
    MPI_Allreduce(&value, &result, 1, MPI_INT, MPI_SUM, WORLD);
    return lost_until(await(0, 0), 1, RANKS - 1);
}

static double late_broadcast(bool faulty)
{
    if (faulty)
        arrive_with_rank_0_last();
    else if (rank)
        await(0, 1);
    /* late-broadcast: site, late-broadcast: cause */
    MPI_Bcast(&value, 1, MPI_INT, RANKS - 1, reversed);
    reach(1);
    return faulty ? lost_until(await(0, 0), 1, RANKS - 1) : 0;
}

static double early_reduce(bool faulty)
{
    double first = 0;

    if (faulty && rank)
        work_after(0, 0);
    else if (!faulty && !rank)
        await(RANKS - 1, 1);
    reach(0);
    /* early-reduce: site, early-reduce: cause */
    MPI_Reduce(&value, &result, 1, MPI_INT, MPI_SUM, 0, WORLD);
    reach(1);
    for (int other = 1; other < RANKS; other++)
        if (!first || await(other, 0) < first)
            first = await(other, 0);
    return lost_until(first, 0, 0);
}

/* One request more than the profiler follows. */
static void wait_for_too_many(void)
{
    static MPI_Request requests[TOO_MANY];

    for (int i = 0; i < TOO_MANY; i++) {
        if (rank == 0)
            MPI_Send(&value, 1, MPI_INT, 1, i, WORLD);
        else if (rank == 1)
            MPI_Irecv(&large[i * sizeof(int)], 1, MPI_INT, 0, i, WORLD, &requests[i]);
    }
    if (rank == 1)
        MPI_Waitall(TOO_MANY, requests, MPI_STATUSES_IGNORE);
}

static const struct {
    const char *name;
    double (*run)(bool faulty);
} patterns[] = {
    {"late-sender", late_sender},       {"late-receiver", late_receiver},
    {"blocked-sender", blocked_sender}, {"multiple-output", multiple_output},
    {"wrong-order", wrong_order},       {"wait-at-barrier", wait_at_barrier},
    {"wait-at-nxn", wait_at_nxn},       {"late-broadcast", late_broadcast},
    {"early-reduce", early_reduce},
};

/* The caller removes the file before each run. */
static struct board *map_boards(void)
{
    size_t size = MOST_PATTERNS * sizeof(struct board);
    int file = open("board", O_RDWR | O_CREAT, 0600);
    void *boards = file < 0 || ftruncate(file, (off_t)size)
                       ? MAP_FAILED
                       : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

    if (boards == MAP_FAILED) {
        perror("board");
        exit(1);
    }
    return boards;
}

/* Libraries connect two ranks at their first message, and need both of them to take part. Polling
 * is no wait that a rule would find. */
static void connect_all(void)
{
    MPI_Request requests[2 * RANKS];
    int inbox[RANKS];

    for (int other = 0; other < RANKS; other++) {
        MPI_Irecv(&inbox[other], 1, MPI_INT, other, 99, WORLD, &requests[other]);
        MPI_Isend(&value, 1, MPI_INT, other, 99, WORLD, &requests[RANKS + other]);
    }
    for (int done = 0; !done; usleep(1000))
        MPI_Testall(2 * RANKS, requests, &done, MPI_STATUSES_IGNORE);
}

int main(int argc, char **argv)
{
    struct board *boards = map_boards();

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    connect_all();
    for (int i = 2; i < argc && i < MOST_PATTERNS; i++) {
        bool faulty = !strcmp(argv[1], "faulty");

        board = &boards[i];
        if (!strcmp(argv[i], "too-many"))
            wait_for_too_many();
        for (size_t j = 0; j < sizeof(patterns) / sizeof(*patterns); j++) {
            if (strcmp(argv[i], patterns[j].name) != 0)
                continue;

            double lost = patterns[j].run(faulty);
            if (faulty && rank == 0)
                printf("%s %.6f\n", argv[i], lost);
        }
    }
    MPI_Finalize();
    return 0;
}
