/* MPI traffic that is known in closed form. Usage: traffic STEP[=NUMBER]... */
#include "traffic.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define THREADS 3

int rank, size, right, left;
double out[ROOM], in[ROOM];

/* Rank r sends 100 (r + 1) doubles to its right, where a larger buffer awaits anybody's. */
static void step_ring(int turns)
{
    MPI_Status status;

    for (int i = 0; i < turns; i++) {
        if (rank)
            MPI_Recv(in, ROOM, MPI_DOUBLE, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &status);
        MPI_Send(out, 100 * (rank + 1), MPI_DOUBLE, right, 1, MPI_COMM_WORLD);
        if (!rank)
            MPI_Recv(in, ROOM, MPI_DOUBLE, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &status);
    }
}

static void complete(int way, MPI_Request requests[4])
{
    MPI_Status statuses[4];
    int indices[4], flag = 0, done = 0, index = 0;

    if (way == 0)
        MPI_Waitall(4, requests, statuses);
    while (way == 1 && !flag)
        MPI_Testall(4, requests, &flag, statuses);
    while (way == 2 && index != MPI_UNDEFINED)
        MPI_Waitany(4, requests, &index, statuses);
    while (way == 3 && !(flag && index == MPI_UNDEFINED))
        MPI_Testany(4, requests, &index, &flag, statuses);
    while (way == 4 && done != MPI_UNDEFINED)
        MPI_Waitsome(4, requests, &done, indices, statuses);
    while (way == 5 && done != MPI_UNDEFINED)
        MPI_Testsome(4, requests, &done, indices, statuses);
    for (int i = 0; way == 6 && i < 4; i++)
        MPI_Wait(&requests[i], statuses);
    for (int i = 0; way == 7 && i < 4; i += flag)
        MPI_Test(&requests[i], &flag, statuses);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows only MPI_Wait and MPI_Waitall
/* Along a line with open ends: 30 ints up and 50 down, completed in each way in turn. */
static void step_halo(int turns)
{
    int up = right ? right : MPI_PROC_NULL, down = rank ? left : MPI_PROC_NULL;
    MPI_Request requests[4];

    for (int i = 0; i < turns; i++) {
        MPI_Irecv(in, 1000, MPI_INT, rank ? MPI_ANY_SOURCE : down, 2, MPI_COMM_WORLD, &requests[0]);
        MPI_Irecv(in + 1000, 1000, MPI_INT, up, 3, MPI_COMM_WORLD, &requests[1]);
        MPI_Isend(out, 30, MPI_INT, up, 2, MPI_COMM_WORLD, &requests[2]);
        MPI_Issend(out, 50, MPI_INT, down, 3, MPI_COMM_WORLD, &requests[3]);
        complete(i % 8, requests);
    }
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

/* Receives whose statuses are ignored. */
static void step_blind(int turns)
{
    MPI_Request request;

    for (int i = 0; i < turns; i++) {
        MPI_Irecv(in, ROOM, MPI_DOUBLE, left, 4, MPI_COMM_WORLD, &request);
        MPI_Send(out, 2, MPI_DOUBLE, right, 4, MPI_COMM_WORLD);
        MPI_Send(out, 2, MPI_DOUBLE, right, 5, MPI_COMM_WORLD);
        MPI_Recv(in, ROOM, MPI_DOUBLE, MPI_ANY_SOURCE, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static void step_replace(int turns)
{
    for (int i = 0; i < turns; i++)
        MPI_Sendrecv_replace(in, 7, MPI_DOUBLE, right, 6, left, 6, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
}

/* Along a line with open ends, so the last rank only receives. */
static void step_shift(int count)
{
    MPI_Sendrecv(out, count, MPI_INT, right ? right : MPI_PROC_NULL, 6, in, count, MPI_INT,
                 rank ? left : MPI_PROC_NULL, 6, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static MPI_Request persistent[4];

/* 3 n doubles to the right, and n to the left. Doing it again frees and reuses the handles. */
static void step_prepare(int count)
{
    static int is_made;

    for (int i = 0; is_made && i < 4; i++)
        MPI_Request_free(&persistent[i]);
    is_made = 1;
    MPI_Recv_init(in, 1000, MPI_DOUBLE, left, 7, MPI_COMM_WORLD, &persistent[0]);
    MPI_Recv_init(in + 1000, 1000, MPI_DOUBLE, right, 8, MPI_COMM_WORLD, &persistent[1]);
    MPI_Send_init(out, 3 * count, MPI_DOUBLE, right, 7, MPI_COMM_WORLD, &persistent[2]);
    MPI_Ssend_init(out, count, MPI_DOUBLE, left, 8, MPI_COMM_WORLD, &persistent[3]);
}

static void step_start(int turns)
{
    MPI_Status statuses[4];

    for (int i = 0; i < turns; i++) {
        MPI_Startall(3, &persistent[1]);
        MPI_Start(&persistent[0]);
        // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it knows no persistent requests
        MPI_Waitall(4, persistent, statuses);
    }
}

struct worker {
    pthread_t thread;
    int number, turns;
};

static void *work(void *context)
{
    const struct worker *worker = context;
    double buffer[64];
    MPI_Request request;
    MPI_Status status;

    for (int i = 0; i < worker->turns; i++) {
        MPI_Irecv(buffer, 64, MPI_DOUBLE, left, 10 + worker->number, MPI_COMM_WORLD, &request);
        MPI_Send(out, worker->number, MPI_DOUBLE, right, 10 + worker->number, MPI_COMM_WORLD);
        MPI_Wait(&request, &status);
    }
    return NULL;
}

/* Thread t, from 1, sends t doubles to the right. */
static void step_threads(int turns)
{
    struct worker workers[THREADS];

    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.number = i + 1, .turns = turns};
        pthread_create(&workers[i].thread, NULL, work, &workers[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
}

/* Rank 0 sends rank 1 one message of each size up to so many doubles. */
static void step_sizes(int most)
{
    MPI_Status status;

    for (int count = 1; count <= most; count++) {
        if (rank == 0)
            MPI_Send(out, count, MPI_DOUBLE, 1, 9, MPI_COMM_WORLD);
        if (rank == 1)
            MPI_Recv(in, ROOM, MPI_DOUBLE, 0, 9, MPI_COMM_WORLD, &status);
    }
}

static void step_poll(int turns)
{
    int flag;

    for (int i = 0; i < turns; i++)
        MPI_Iprobe(MPI_ANY_SOURCE, 99, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
}

static const char *const regions[] = {"solve", "halo <b>\"\n", NULL};

static void step_open(int region)
{
    MPI_Pcontrol(1, regions[region]);
}

static void step_close(int region)
{
    MPI_Pcontrol(-1, regions[region]);
}

/* A region whose name lies in a page that is not in memory. */
static void step_distant(int turns)
{
    static const char name[4096] __attribute__((aligned(4096))) = "distant";

    if (madvise((void *)name, sizeof(name), MADV_DONTNEED))
        abort();
    MPI_Pcontrol(1, name);
    step_ring(turns);
    MPI_Pcontrol(-1, name);
}

/* What MPI_Pcontrol(1) may find in its second register: an untouched page, and some text. */
static void step_nameless(int turns)
{
    void *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    unsigned char is_in_memory;

    MPI_Pcontrol(1, page);
    if (mincore(page, 4096, &is_in_memory) || is_in_memory & 1)
        abort();
    MPI_Pcontrol(1, "secret");
    step_ring(turns);
}

/* Rank 1 enters "solve". Rank 0 follows, after so many other regions. */
static void step_crowd(int count)
{
    char name[32];

    for (int i = 0; i < 2; i++) {
        for (int j = 0; rank == 0 && i && j < count; j++) {
            snprintf(name, sizeof(name), "region %d", j);
            MPI_Pcontrol(1, name);
            MPI_Pcontrol(-1, name);
        }
        if (rank == 1 - i) {
            step_open(0);
            step_close(0);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* Writes the pid to readyN.RANK, and waits for the file goN. */
static void step_pause(int number)
{
    char name[32];

    snprintf(name, sizeof(name), "ready%d.%d", number, rank);

    FILE *file = fopen(name, "w");
    if (!file || fprintf(file, "%d\n", getpid()) < 0 || fclose(file))
        abort();
    snprintf(name, sizeof(name), "go%d", number);
    for (int i = 0; i < 6000 && access(name, F_OK); i++)
        usleep(10000);
}

/* Rank 1 waits in MPI_Sendrecv for as long as rank 0 pauses. */
static void step_stall(int number)
{
    if (rank == 1) {
        MPI_Sendrecv(out, 1, MPI_DOUBLE, 0, 0, in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    } else if (rank == 0) {
        MPI_Recv(in, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        step_pause(number);
        MPI_Send(out, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    }
}

static void run(const char *argument)
{
#define STEP(name)                                                                                 \
    {                                                                                              \
#name, step_##name                                                                         \
    }
    static const struct {
        const char *name;
        void (*run)(int);
    } steps[] = {STEP(ring),     STEP(halo),   STEP(blind),         STEP(replace),
                 STEP(prepare),  STEP(start),  STEP(threads),       STEP(sizes),
                 STEP(poll),     STEP(open),   STEP(close),         STEP(pause),
                 STEP(distant),  STEP(stall),  STEP(collectives),   STEP(in_place),
                 STEP(across),   STEP(window), STEP(file),          STEP(version_4),
                 STEP(make),     STEP(reuse),  STEP(communicators), STEP(types),
                 STEP(nameless), STEP(crowd),  STEP(shift)};
    size_t length = strcspn(argument, "=");

    for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++) {
        if (strlen(steps[i].name) == length && !strncmp(argument, steps[i].name, length)) {
            steps[i].run(argument[length] ? (int)strtol(argument + length + 1, NULL, 10) : 1);
            return;
        }
    }
    fprintf(stderr, "traffic: no step %s\n", argument);
    MPI_Abort(MPI_COMM_WORLD, 2);
}

int main(int count, char **arguments)
{
    int wanted = MPI_THREAD_SINGLE, provided;

    for (int i = 1; i < count; i++)
        if (strstr(arguments[i], "threads"))
            wanted = MPI_THREAD_MULTIPLE;
    MPI_Init_thread(NULL, NULL, wanted, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (provided < wanted || size > MOST_RANKS)
        MPI_Abort(MPI_COMM_WORLD, 2);
    right = (rank + 1) % size;
    left = (rank + size - 1) % size;
    for (int i = 1; i < count; i++)
        run(arguments[i]);
    return MPI_Finalize();
}
