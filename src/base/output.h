/* A file that is replaced in one step, or a device or pipe that is written in place. */
#pragma once

#include <stdbool.h>

struct output {
    int fd;
    char *target;    /* where the path's symbolic links lead */
    char *temporary; /* NULL when writing in place */
};

/* Each returns 0 or a negative errno. */

/* Leaves nothing behind, and opens no pipe: its reader would take that for the end. */
int output__check(const char *path);

/* After success, end with output__commit or output__discard. */
int output__open(struct output *output, const char *path);
int output__commit(struct output *output);
void output__discard(struct output *output);
