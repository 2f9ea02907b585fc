/* The loader's side of MPI profiling. */
#pragma once

#include "capture/collect.h"

struct mpi;

struct mpi *mpi__new(struct collector *collector);
void mpi__free(struct mpi *mpi);

/* What the BPF side is told of a routine; 0 if it is not MPI's. */
uint32_t mpi__call_of(const struct target_routine *routine);

/* The process uses a file with targets, and its code has changed, as after fork, exec or dlopen. A
 * held process goes on only after this. */
void mpi__on_code(struct mpi *mpi, struct tracked *process);

/* From now on calls of the family, or with NULL of any, go unseen; and then, they are seen again.
 */
void mpi__on_gap(struct mpi *mpi, const struct family *family, bool open);

/* `process` may be NULL. */
void mpi__on_exec(struct mpi *mpi, struct tracked *process, uint32_t execs);

/* After the thread's rows; and after all the threads of a process. */
void mpi__collect_thread(struct mpi *mpi, const struct harvest *harvest);
void mpi__collect_process(struct mpi *mpi, const struct harvest *harvest);
