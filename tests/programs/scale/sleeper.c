/* sleeper SERIAL SHARED UNEVEN: sleeps where a program would compute, so that its times depend on
 * neither the cores nor the load. Each argument is in milliseconds on one thread. */
#include <stdlib.h>
#include <unistd.h>

enum {
    PIECES = 4
};

static void share_evenly(long milliseconds)
{
#pragma omp parallel for schedule(static)
    for (int piece = 0; piece < PIECES; piece++)
        usleep(1000 * milliseconds / PIECES);
}

/* Every thread stays in the region equally long, since the others wait at the loop's barrier. */
static void share_unevenly(long milliseconds)
{
#pragma omp parallel
    {
#pragma omp for schedule(static)
        for (int piece = 0; piece < PIECES; piece++)
            usleep(piece == PIECES - 1 ? 1000 * milliseconds : 0);
        usleep(1);
    }
}

int main(int count, char **arguments)
{
    if (count != 4)
        return 2;
    usleep(1000 * strtol(arguments[1], NULL, 10));
    share_evenly(strtol(arguments[2], NULL, 10));
    share_unevenly(strtol(arguments[3], NULL, 10));
    return 0;
}
