#include "procs/labels.h"

#include <glib.h>

#define MAX_JOB_LENGTH 128

int labels__rank(char **environment)
{
    /* Slurm's comes last: under mpirun it numbers the launcher's daemons, not the ranks. */
    static const char *const names[] = {
        "OMPI_COMM_WORLD_RANK", "PMI_RANK",    "PMIX_RANK", "MV2_COMM_WORLD_RANK",
        "I_MPI_RANK",           "PALS_RANKID", "PMI_ID",    "SLURM_PROCID",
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

/* Each starts at the root: further down, users can make cgroups of any name. */
static const char job_paths[] =
    "(?J)^/(?:"
    "slurm(?:_[^/]+)?/uid_(?<owner>\\d{1,10})/job_(?<job>\\d{1,20})"
    "|system\\.slice/(?:[^/]+_)?slurmstepd\\.scope/job_(?<job>\\d{1,20})"
    "|(?:pbs_jobs|pbspro)\\.service/(?:jobid/|jobs/)?(?<job>\\d[^/]{0,127})"
    "|torque/(?<job>\\d[^/]{0,127})"
    "|lsf/[^/]+/job\\.(?<job>\\d{1,20})[^/]*"
    ")(?:/|$)";

char *labels__job_of_cgroup(const char *path, int64_t *owner)
{
    static GRegex *pattern;
    g_autoptr(GMatchInfo) match = NULL;

    if (!pattern)
        pattern = g_regex_new(job_paths, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
    *owner = -1;
    if (!g_regex_match(pattern, path, 0, &match))
        return NULL;

    g_autofree char *uid = g_match_info_fetch_named(match, "owner");
    if (uid)
        g_ascii_string_to_signed(uid, 10, 0, G_MAXUINT32 - 1, owner, NULL);
    return g_match_info_fetch_named(match, "job");
}
