/* The step runner, and the steps that every program has. */
#include "steps.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MAX_LIBRARIES 8
#define ORDER 160

typedef double dot_routine(const int *, const double *, const int *, const double *, const int *);
typedef void gemm_routine(const char *, const char *, const int *, const int *, const int *,
                          const double *, const double *, const int *, const double *, const int *,
                          const double *, double *, const int *);

char **remaining_steps;
static void *libraries[MAX_LIBRARIES] = {RTLD_DEFAULT};
static int library_count = 1;

void require(int condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "failed: %s\n", what);
    exit(99);
}

int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

static double read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double seconds_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

static FILE *open_to_append(const char *file)
{
    FILE *stream = fopen(file, "a");

    require(stream != NULL, file);
    return stream;
}

struct stopwatch stopwatch__start(void)
{
    return (struct stopwatch){seconds_now(), read_clock(CLOCK_THREAD_CPUTIME_ID)};
}

void stopwatch__record(struct stopwatch start, const char *file)
{
    struct stopwatch end = stopwatch__start();
    FILE *stream = open_to_append(file);

    fprintf(stream, "{\"wall\": %.9f, \"processor\": %.9f}\n", end.wall - start.wall,
            end.processor - start.processor);
    fclose(stream);
}

void *find_symbol(const char *name)
{
    void *symbol = NULL;

    for (int i = 0; i < library_count && !symbol; i++)
        symbol = dlsym(libraries[i], name);
    require(symbol != NULL, name);
    return symbol;
}

double small_dot(void)
{
    static const double x[] = {1, 2, 3, 4}, y[] = {5, 6, 7, 8};
    static const int length = 4, stride = 1;
    static _Thread_local dot_routine *dot;

    if (!dot)
        dot = find_symbol("ddot_");
    return dot(&length, x, &stride, y, &stride);
}

STEP(load)
{
    require(library_count < MAX_LIBRARIES, "room for a library");
    void *library = dlopen(argument, RTLD_NOW | RTLD_LOCAL);
    require(library != NULL, library ? "" : dlerror());
    libraries[library_count++] = library;
}

STEP(unload)
{
    require(library_count > 0 && !dlclose(libraries[--library_count]), "a library to close");
}

/* Adds the pid to NAME.reached, and says whether NAME.go has appeared. */
static int is_released(const char *name, int first)
{
    char path[256];

    if (getenv("NO_PAUSES"))
        return 1;
    snprintf(path, sizeof(path), "%s.reached", name);
    if (first) {
        FILE *stream = open_to_append(path);

        fprintf(stream, "%d\n", getpid());
        fclose(stream);
    }
    snprintf(path, sizeof(path), "%s.go", name);
    /* A test that failed has had its directory removed, and will never release us. */
    require(getcwd((char[4096]){0}, 4096) != NULL, "the test's directory");
    return access(path, F_OK) == 0;
}

STEP(pause)
{
    for (int first = 1; !is_released(argument, first); first = 0)
        usleep(10000);
}

/* As pause, but calling ddot_ all the while. */
STEP(busy)
{
    for (int first = 1; !is_released(argument, first); first = 0) {
        for (int i = 0; i < 20; i++)
            require(small_dot() == 70, "the result of ddot_");
        usleep(2000);
    }
    puts("every ddot_ was right");
}

STEP(dot)
{
    double sum = 0;

    for (int i = number(argument); i > 0; i--)
        sum += small_dot();
    printf("dot %.0f\n", sum);
}

/* Calls of some milliseconds each. Their time by the program's own clock goes to gemm.seconds. */
STEP(gemm)
{
    static double a[ORDER * ORDER], c[ORDER * ORDER];
    const int order = ORDER;
    const double one = 1;
    gemm_routine *gemm = find_symbol("dgemm_");

    for (int i = 0; i < ORDER * ORDER; i++)
        a[i] = 1 + i % 7;

    struct stopwatch start = stopwatch__start();
    for (int i = number(argument); i > 0; i--)
        gemm("N", "N", &order, &order, &order, &one, a, &order, a, &order, &one, c, &order);
    stopwatch__record(start, "gemm.seconds");
    printf("gemm %.0f\n", c[ORDER + 1]);
}

STEP(exit)
{
    exit(number(argument));
}

void run_remaining_steps(void)
{
    while (*remaining_steps) {
        const char *step = *remaining_steps++;
        int length = (int)strcspn(step, "=");
        char name[64];

        snprintf(name, sizeof(name), "step_%.*s", length, step);
        void (*run)(const char *) = find_symbol(name);
        run(step + length + (step[length] == '='));
    }
    exit(0);
}

int main(int count, char **arguments)
{
    require(count > 1, "a step to run");
    setvbuf(stdout, NULL, _IOLBF, 0);
    remaining_steps = arguments + 1;
    run_remaining_steps();
}
