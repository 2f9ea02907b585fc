/* What mpi.c, mpi_collect.c and mpi_member.c share. */
#pragma once

#include "capture/mpi.h"

/* A live process that has an entry in the mpi_processes map. */
struct mpi_member {
    uint32_t execs;
    enum mpi_abi abi;
    char *world, *command;
    uint32_t size;
    /* Entries of ended threads, in regions that have yet to close; NULL until there are any. Their
     * `region` is an index into the hashes. */
    struct process *waiting;
    GArray *waiting_regions;
};

struct mpi {
    struct collector *collector;
    struct {
        int processes, callers, requests, regions, tables[MPI_TABLES];
    } maps;
    GHashTable *members;   /* pid -> struct mpi_member */
    GHashTable *libraries; /* a file's identity -> struct mpi_library */
    GHashTable *shed;      /* struct family -> a bit for each memory that it feeds */
    bool paused;
    GArray *region_epochs; /* uint64_t: when each ended */
};

/* NULL if the process is none. */
static inline struct mpi_member *mpi__member(const struct mpi *mpi, int pid)
{
    return g_hash_table_lookup(mpi->members, GINT_TO_POINTER(pid));
}

/* Takes what a member's threads have left: open receives, regions, and the entries that waited for
 * those to close. */
void mpi__collect_leftovers(struct mpi *mpi, const struct harvest *harvest,
                            const struct mpi_process *entry, uint64_t end_ns);

/* Moves what is kept for the process as a whole into its record. */
void mpi__collect_member(struct mpi *mpi, const struct harvest *harvest);
