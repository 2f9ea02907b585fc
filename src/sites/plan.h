/* Where the probes for the targets in one file go. */
#pragma once

#include "places.h"
#include "sites/binary.h"
#include "targets/signature.h"
#include "targets/targets.h"

/* An instruction that the kernel accepts a probe on. */
struct site {
    uint64_t offset; /* the first member, which sorts it */
    bool emulated;   /* by the kernel; any other is single-stepped, at several times the cost */
};

/* One body of a routine. Most have one; static namesakes and IFUNC variants make more. */
struct body {
    uint64_t start, size;
    /* Runs once in every call, while the stack pointer still points at the return address. */
    struct site entry;
    bool loops_to_entry; /* a branch inside the body can reach `entry` again within one call */
    struct argument_places arguments;
    const struct signature *signature; /* NULL if it has no sizes */
    int64_t grid_distance; /* from `entry` to BLACS's table of grids, in memory; 0 if unknown */
};

struct routine_plan {
    char *name;
    const char *family; /* interned; for a routine of no group, its symbol */
    const char *group;  /* NULL for a routine of no group */
    bool likely_hot, calls_back;
    GArray *bodies;      /* struct body; empty if there is a problem */
    const char *problem; /* why it cannot be probed (static), or NULL */
};

/* One plan for each targeted routine that the file defines, in file order; aliases share one.
 * The caller owns the array, which frees its plans. */
GPtrArray *plan__routines(struct binary *binary, struct targets *targets);

/* Appends to `sites` (struct site) the return instructions through which the routine leaves, those
 * in its cold parts and in functions of this file that it tail-calls included. Returns false if it
 * may also leave in another way, as by a jump through the PLT or a pointer. */
bool plan__returns(struct binary *binary, const struct routine_plan *routine, GArray *sites);

/* A site at a return address that was seen on a process's stack, and so is untrusted. Succeeds only
 * if the file's own code shows an instruction there, directly after a call. */
bool plan__landing(struct binary *binary, uint64_t offset, struct site *site);
