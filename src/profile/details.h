/* What a process's calls are broken down by, beyond thread and routine. Each kind of detail is a
 * table in the process. An entry is its key, up to the blank line, and then sums. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A time found by sampling: the sum of the samples' weights, and the sum of their squares. */
struct sampled {
    uint64_t ns;
    double variance;
};

/* ---- Sizes of numerical calls ---- */

#define SHAPE_SIZES 4

enum shape_kind {
    SHAPE_EXACT,
    SHAPE_BUCKETED, /* each size is 0 or a power of two, and stands for all up to twice that */
    SHAPE_QUERY,    /* the call only asked for the size of its workspace */
    SHAPE_UNKNOWN,  /* the sizes could not be read */
    SHAPE_OTHER,    /* they were read, but there was no room to keep them apart */
};

struct shape {
    uint32_t routine;
    enum shape_kind kind;
    char names[32];   /* of the sizes in use, as "m n k"; padded with zeros, like `options` */
    char options[40]; /* as "transa=N transb=T" or "r2c" */
    uint64_t sizes[SHAPE_SIZES];

    uint64_t calls, timed_calls, total_ns; /* total_ns is that of the timed calls */
    double flops, timed_flops;             /* 0 if the routine has no formula */
};

/* As files and JSON spell it. */
const char *shape_kind__name(enum shape_kind kind);

/* ---- Callers ---- */

/* A return address, resolved while the files were at hand. */
struct place {
    uint32_t library; /* the file that holds it; PROFILE_NONE for code in no file */
    uint64_t offset;  /* in that file */
    char *function;   /* NULL if unknown, like `source` */
    char *source;
    uint32_t line; /* 0 if unknown */
};

struct call_site {
    uint32_t routine;
    uint32_t parent; /* the profiled routine that was open around it; PROFILE_NONE if none was */
    uint32_t place;  /* index into profile.places; PROFILE_NONE if there was no room for it */

    uint64_t calls, timed_calls, total_ns;
    struct sampled sampled; /* outside timed calls: to be added */
};

/* ---- MPI ---- */

/* A partner is a rank in MPI_COMM_WORLD, or one of these. */
enum mpi_partner {
    PARTNER_NONE = -1,    /* the call has none, or several */
    PARTNER_UNKNOWN = -2, /* it could not be learnt */
    PARTNER_NULL = -3,    /* MPI_PROC_NULL */
    PARTNER_ANY = -4,     /* MPI_ANY_SOURCE, and the sender was not to be seen */
};

enum mpi_size {
    MPI_SIZE_KNOWN,
    MPI_SIZE_NONE, /* the call moves no data */
    MPI_SIZE_UNKNOWN,
    MPI_SIZE_OVERFLOW, /* the table was full: any size, partner and region, with exact sums */
};

/* Every counted call of an MPI routine is in exactly one of these. */
struct mpi_entry {
    uint32_t routine;
    uint32_t region; /* index into profile.regions; PROFILE_NONE outside all */
    int32_t partner;
    enum mpi_size size;
    /* A call's bytes, with all but their top three bits cleared. If they are unknown, those of the
     * buffer that they fit in, or 0. */
    uint64_t bucket;

    uint64_t calls, timed_calls, total_ns, min_ns, max_ns, bytes;
};

/* Point-to-point sends, by receiver. */
struct mpi_pair {
    int32_t to; /* a world rank, or PARTNER_UNKNOWN */

    uint64_t messages, bytes, total_ns;
    uint64_t unsized_messages; /* of `messages`: their bytes are not known */
};

/* Stands for the regions whose names were not learnt. A process that has a struct mpi_region for it
 * may have entered any region more often than it shows. */
#define UNKNOWN_REGION "(unknown)"

/* A stretch between MPI_Pcontrol(1, name) and MPI_Pcontrol(-1, name). */
struct mpi_region {
    uint32_t region;

    uint64_t entries, wall_ns;
};

/* ---- Libraries ---- */

/* A library with targeted routines that the process had mapped, whether or not it called them. */
struct mapped_library {
    uint32_t library;
    char implementation[28]; /* "OpenBLAS", "reference", "unknown" and the like; zero-padded */

    uint64_t processes; /* 1 unless the process is folded */
};

enum detail {
    DETAIL_SHAPE,
    DETAIL_CALL_SITE,
    DETAIL_MPI_ENTRY,
    DETAIL_MPI_PAIR,
    DETAIL_MPI_REGION,
    DETAIL_MAPPED_LIBRARY,
    DETAIL_KINDS,
};

struct process;

/* Adds `entry`, a struct of that kind, to the one with the same key, or as a new one. */
void process__add_detail(struct process *process, enum detail kind, const void *entry);

/* The process's entries of that kind, which stay its own. NULL if `count` is 0. This undoes
 * their packing, which process__list_details does not. */
const void *process__details(const struct process *process, enum detail kind, unsigned *count);
