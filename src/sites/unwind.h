/* Walks a copy of a thread's stack with the files' unwind tables. */
#pragma once

#include "sites/binary.h"

/* What the walk needs to know of a process. */
struct address_space {
    /* The file mapped executable at `address`, with the offset there; NULL if there is none. */
    struct binary *(*locate)(void *context, uint64_t address, uint64_t *offset);
    /* Reads the live process; false if it cannot. */
    bool (*read)(void *context, uint64_t address, void *buffer, size_t size);
    void *context;
};

/* OpenBLAS's dgemm kernels keep up to 33 KiB on the stack, so it takes a copy of 40 KiB to
 * reach their callers. */
struct stack_copy {
    uint64_t ip, sp, fp;
    const uint8_t *bytes; /* the memory from `sp` up */
    size_t size;
    uint64_t trampoline; /* what uretprobes put in place of return addresses; 0 if none has */
};

struct unwind_frame {
    uint64_t ip;   /* the sampled address in the first frame, a return address in the others */
    uint64_t slot; /* where this frame's own return address lies; 0 if that was not found */
};

/* Fills `frames`, innermost first, and returns their number, at least 1. It stops where it cannot
 * be sure of the next frame. */
size_t unwind__stack(const struct address_space *space, const struct stack_copy *stack,
                     struct unwind_frame *frames, size_t most);

/* The address of the function that the call before `return_address` enters, through the PLT and
 * the GOT. This names a routine that ended in a tail call and so left no frame. 0 if the call goes
 * through a register or cannot be read. */
uint64_t unwind__callee(const struct address_space *space, uint64_t return_address);
