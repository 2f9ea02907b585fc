#include "procs/labels.h"

#include <glib.h>

#define MAX_JOB_LENGTH 128

int labels__rank(char **environment)
{
    /* Slurm's comes last: under mpirun it numbers the launcher's daemons, not the ranks. */
    static const char *const names[] = {
        "OMPI_COMM_WORLD_RANK", "PMI_RANK",    "PMIX_RANK",    "MV2_COMM_WORLD_RANK",
        "I_MPI_RANK",           "PALS_RANKID", "SLURM_PROCID",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *value = g_environ_getenv(environment, names[i]);
        gint64 rank;

        if (value && g_ascii_string_to_signed(value, 10, 0, G_MAXINT, &rank, NULL))
            return rank;
    }
    return -1;
}

char *labels__job(char **environment)
{
    static const char *const names[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *value = g_environ_getenv(environment, names[i]);

        if (value && *value)
            return g_strndup(value, MAX_JOB_LENGTH);
    }
    return NULL;
}
