/* What the programs here, and in budget and sizes, share. */
#pragma once

#include <dlfcn.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define AWAIT_SECONDS 120

double ddot_(const int *, const double *, const int *, const double *, const int *);
void dscal_(const int *, const double *, double *, const int *);
void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *, size_t, size_t);

static inline void require(bool condition, const char *complaint)
{
    if (condition)
        return;
    fprintf(stderr, "%s\n", complaint);
    exit(3);
}

static inline double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static inline void *load(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);

    require(library, dlerror());
    return library;
}

static inline void *find(void *library, const char *symbol)
{
    void *address = dlsym(library, symbol);

    require(address, dlerror());
    return address;
}

/* The file appears whole. */
static inline void write_pid(const char *path)
{
    char draft[4200];

    snprintf(draft, sizeof(draft), "%s.draft", path);

    int file = open(draft, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    require(dprintf(file, "%d\n", getpid()) > 0 && !close(file) && !rename(draft, path),
            "cannot write a file");
}

/* It gives up in the end, so that a failed test leaves no process behind. */
static inline void await(const char *path)
{
    double start = now();

    while (access(path, F_OK)) {
        require(now() - start < AWAIT_SECONDS, "waited in vain");
        usleep(5000);
    }
}
