/* Does what its arguments say, in order, so that a test can script a process:
 *
 *   ddot=N, dscal=N, dgemm=N   calls that routine N times
 *   load=PATH                  opens a copy of libwork.so
 *   work=N                     calls its work_add N times
 *   hold=FILE                  stays in its work_hold until FILE exists, having written `holding`
 *   write=FILE                 writes the process id there
 *   await=FILE                 waits until it exists
 *   thread ... end             runs the steps between in a new thread
 *   fork ... end               or in a new process
 *   join                       waits for those
 *   exec COMMAND...            becomes that command
 *   code=ROUTINE               prints whether its code in memory is as in the file
 *   hammer=ROUTINE             calls ddot_ until that is so, then prints how often it did
 */
#include "support.h"

#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/wait.h>

#define MAX_THREADS 64
#define MAX_CODE 4096
#define CALLS_PER_LOOK 100
#define LOOKS 100000

static void *library;
static double x[16] = {1, 2, 3, 4}, y[16] = {4, 3, 2, 1}, z[16];
static const int one = 1, four = 4;

static void *run(void *steps);

static void call_ddot(long count)
{
    while (count--)
        require(ddot_(&four, x, &one, y, &one) == 20, "ddot_ gave a wrong result");
}

static void call_dscal(long count)
{
    while (count--)
        dscal_(&four, &x[1], z, &one);
}

static void call_dgemm(long count)
{
    while (count--)
        dgemm_("N", "N", &four, &four, &four, x, x, &four, y, &four, &x[4], z, &four, 1, 1);
}

static void call_work(long count)
{
    long (*work_add)(long, long) = find(library, "work_add");

    while (count--)
        require(work_add(count, 2) == count + 2, "work_add gave a wrong result");
}

/* The linker gives a library's code the same offset in the file as in memory. */
static bool is_intact(const char *routine)
{
    const void *code = find(RTLD_DEFAULT, routine);
    const ElfW(Sym) * symbol;
    char original[MAX_CODE];
    Dl_info place;

    require(dladdr1(code, &place, (void **)&symbol, RTLD_DL_SYMENT), "dladdr1 failed");

    ssize_t size = symbol->st_size < MAX_CODE ? symbol->st_size : MAX_CODE;
    int file = open(place.dli_fname, O_RDONLY);
    require(pread(file, original, size, (char *)code - (char *)place.dli_fbase) == size,
            "cannot read the library");
    close(file);
    return memcmp(code, original, size) == 0;
}

static void hammer(const char *routine)
{
    long looks = 0;

    for (; !is_intact(routine); looks++) {
        require(looks < LOOKS, "the probes stayed");
        call_ddot(CALLS_PER_LOOK);
    }
    printf("hammered %ld\n", looks * CALLS_PER_LOOK);
}

static void run_step(const char *step, const char *value)
{
    long count = strtol(value, NULL, 10);

    if (!strcmp(step, "ddot"))
        call_ddot(count);
    else if (!strcmp(step, "dscal"))
        call_dscal(count);
    else if (!strcmp(step, "dgemm"))
        call_dgemm(count);
    else if (!strcmp(step, "load"))
        library = load(value);
    else if (!strcmp(step, "work"))
        call_work(count);
    else if (!strcmp(step, "hold"))
        ((void (*)(const char *))find(library, "work_hold"))(value);
    else if (!strcmp(step, "write"))
        write_pid(value);
    else if (!strcmp(step, "await"))
        await(value);
    else if (!strcmp(step, "code"))
        printf("%s %s\n", value, is_intact(value) ? "intact" : "probed");
    else if (!strcmp(step, "hammer"))
        hammer(value);
    else
        require(false, "unknown step");
}

static char **matching_end(char **step)
{
    for (int depth = 1; depth;) {
        require(*++step, "an end is missing");
        depth += !strcmp(*step, "thread") + !strcmp(*step, "fork") - !strcmp(*step, "end");
    }
    return step;
}

static void join(pthread_t *threads, int *count)
{
    int status;

    while (*count)
        pthread_join(threads[--*count], NULL);
    while (wait(&status) > 0)
        require(status == 0, "a child failed");
}

static void *run(void *steps)
{
    pthread_t threads[MAX_THREADS];
    int count = 0;

    for (char **step = steps; *step && strcmp(*step, "end") != 0; step++) {
        char name[16], value[4096] = "";

        require(sscanf(*step, "%15[^=]=%4095[^\n]", name, value) > 0, "an empty step");
        if (!strcmp(name, "thread")) {
            require(count < MAX_THREADS && !pthread_create(&threads[count++], NULL, run, step + 1),
                    "cannot start a thread");
            step = matching_end(step);
        } else if (!strcmp(name, "fork")) {
            if (!fork()) {
                run(step + 1);
                exit(0);
            }
            step = matching_end(step);
        } else if (!strcmp(name, "join")) {
            join(threads, &count);
        } else if (!strcmp(name, "exec")) {
            require(step[1] && !execvp(step[1], step + 1), "exec failed");
        } else {
            run_step(name, value);
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    require(argc > 1, "no steps");
    setlinebuf(stdout);
    run(argv + 1);
    return 0;
}
