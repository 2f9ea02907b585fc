/* What the BPF programs and the loader share about MPI. */
#pragma once

/* Part of each thread's summary. */
struct mpi_summary {
    __u64 unused;
};

/* Part of each thread's state. */
struct mpi_thread {
    __u64 unused;
};
