/* Follows a small function's code to see where it takes its answer from. Nothing is run. */
#pragma once

#include "sites/image.h"

enum {
    ORIGIN_MOST_LOADS = 3
};

enum origin_root {
    ROOT_UNKNOWN,
    ROOT_NUMBER,
    ROOT_IMAGE,  /* address 0 of the file */
    ROOT_OBJECT, /* the first argument */
    ROOT_ANSWER, /* the second */
    ROOT_STACK,
};

/* The root plus offsets[0]; then, for each load, what lies there plus the next offset. */
struct origin {
    enum origin_root root;
    unsigned loads;
    unsigned width; /* of the last load, in bytes */
    int64_t offsets[ORIGIN_MOST_LOADS + 1];
};

/* For a function f(argument, &answer): the memory that it copies its answer from. The root is
 * ROOT_UNKNOWN unless all the paths that copy any agree. */
struct origin origin__of_answer(const struct image *image, uint64_t function,
                                struct origin argument);
