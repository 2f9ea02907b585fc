/* A small run of the HPC Challenge benchmark. */
#pragma once

#include "base/error.h"

#define HPCC_INPUT "hpccinf.txt"
#define HPCC_OUTPUT "hpccoutf.txt"

struct hpcc {
    unsigned ranks, order;
    /* Over all ranks. */
    double hpl_gflops, dgemm_gflops, fft_gflops, triad_bytes_per_s;
};

/* The input file, and a shell command that exits with HPCC_MISSING if HPCC is not installed. The
 * caller owns both. */
enum {
    HPCC_MISSING = 77
};
char *hpcc__input(unsigned ranks);
char *hpcc__command(unsigned ranks);

/* False unless the output says that all of HPCC's checks passed. */
bool hpcc__parse(const char *output, struct hpcc *hpcc);
