/* An executable or shared library, read as untrusted input. All positions are file offsets. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct binary;

/* Reads through `fd`, which stays the caller's and must outlive the result. `path` is the name
 * that the process knows, and `root` the directory that is "/" to it, such as /proc/PID/root;
 * both serve to find a separate debug file. NULL means an error. */
struct binary *binary__open(int fd, const char *path, const char *root, GError **error);
void binary__close(struct binary *binary);

struct binary_traits {
    bool is_program; /* an executable, as opposed to a library */
    bool is_static;  /* a program that runs without the dynamic loader */
    bool numerical;  /* a library that is, or is part of, a BLAS, LAPACK, FFTW or ScaLAPACK */
    bool runtime;    /* libc, a language runtime or a shell: much of the node runs this code */
    bool gpu;        /* cuBLAS, rocBLAS or one of their kin */
    /* Why something in this file may unwind or switch stacks through a group routine, as a phrase
     * that follows the file's name ("overrides xerbla_"); NULL if there is no such sign. */
    const char *hazard;
};

/* Owned by the binary. */
const struct binary_traits *binary__traits(const struct binary *binary);
