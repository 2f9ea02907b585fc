#include "scale/hpcc.h"

#include <math.h>
#include <string.h>

/* HPCC sizes all of its tests by the matrix. This much takes a few seconds. */
#define ORDER_OF_ONE_RANK 1000
#define BLOCK 96
#define LARGEST_ORDER 4000

/* HPCC reads the start of each line by its position. The last five lines are for PTRANS. */
char *hpcc__input(unsigned ranks)
{
    unsigned rows = sqrt(ranks), order = fmin(ORDER_OF_ONE_RANK * sqrt(ranks), LARGEST_ORDER);

    while (ranks % rows)
        rows--;
    return g_strdup_printf("peak-bpf scale\n-\nHPL.out\n8\n"
                           "1\n%u\n1\n%d\n"     /* orders, and block sizes */
                           "0\n1\n%u\n%u\n16\n" /* the grid, and the residual's limit */
                           "1\n2\n1\n4\n1\n2\n1\n1\n1\n1\n1\n1\n2\n64\n0\n0\n1\n8\n" /* methods */
                           "-\n0\n0\n0\n0\n",
                           order, BLOCK, rows, ranks / rows);
}

/* The variables keep Open MPI to this node, and let it start for a user who is root. */
char *hpcc__command(unsigned ranks)
{
    return g_strdup_printf(
        "command -v hpcc && command -v mpirun || exit %d; "
        "OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader "
        "OMPI_MCA_osc=sm OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_rmaps_base_oversubscribe=1 "
        "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
        "OMPI_MCA_mpi_yield_when_idle=0 mpirun -host localhost -np %u hpcc",
        HPCC_MISSING, ranks);
}

/* HPCC writes -1 for what it has not measured. */
static double figure_in(const char *output, const char *name)
{
    g_autofree char *start = g_strdup_printf("\n%s=", name);
    const char *line = strstr(output, start);
    double value = line ? g_ascii_strtod(line + strlen(start), NULL) : NAN;

    return value > 0 ? value : NAN;
}

bool hpcc__parse(const char *output, struct hpcc *hpcc)
{
    double ranks = figure_in(output, "CommWorldProcs"), order = figure_in(output, "HPL_N");

    if (figure_in(output, "Success") != 1 || !(ranks < G_MAXINT && order < G_MAXINT))
        return false;
    /* A "Star" figure is the mean of ranks that all run the test at once. */
    *hpcc = (struct hpcc){
        .ranks = ranks,
        .order = order,
        .hpl_gflops = 1e3 * figure_in(output, "HPL_Tflops"),
        .dgemm_gflops = ranks * figure_in(output, "StarDGEMM_Gflops"),
        .fft_gflops = ranks * figure_in(output, "StarFFT_Gflops"),
        .triad_bytes_per_s = 1e9 * ranks * figure_in(output, "StarSTREAM_Triad"),
    };
    return true;
}
