/* idle [wait]
 *
 * Is linked with a library of every default group, and calls none. Prints when it reached main. */
#include "bench.h"

#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    (void)argv;
    printf("began %.6f\n", seconds_on(CLOCK_REALTIME));
    fflush(stdout);
    if (argc > 1)
        pause();
    return 0;
}
