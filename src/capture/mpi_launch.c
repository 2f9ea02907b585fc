#include "capture/mpi_launch.h"

#include "procs/proc.h"

/* Scripts and other tools may stand between a launcher and its rank. */
#define MOST_ANCESTORS 16

static const char *option_value(char **arguments, const char *option)
{
    for (; arguments && *arguments; arguments++)
        if (g_str_equal(*arguments, option))
            return arguments[1];
    return NULL;
}

/* Hydra tells the name of a launch only over a socket. But each of its proxies is started with the
 * address of the one mpiexec. */
static char *hydra_world(int pid)
{
    for (int i = 0; i < MOST_ANCESTORS && (pid = (int)proc__status(pid, "PPid")) > 0; i++) {
        g_auto(GStrv) arguments = proc__strings(pid, "cmdline");
        const char *address = option_value(arguments, "--control-port");

        if (address)
            return g_strdup_printf("hydra %s %s", address,
                                   option_value(arguments, "--pgid") ?: "0");
    }
    return NULL;
}

char *mpi_launch__world(int pid, char **environment)
{
    const char *name_space = g_environ_getenv(environment, "PMIX_NAMESPACE");
    const char *application = g_environ_getenv(environment, "PALS_APID");
    const char *job = g_environ_getenv(environment, "SLURM_JOB_ID");
    const char *step = g_environ_getenv(environment, "SLURM_STEP_ID");

    if (name_space)
        return g_strconcat("pmix ", name_space, NULL);
    if (application)
        return g_strconcat("pals ", application, NULL);

    /* Slurm's comes last: under mpirun, its step is that of the daemons on the other nodes. */
    char *world = hydra_world(pid);
    return world || !job || !step ? world : g_strdup_printf("slurm %s.%s", job, step);
}

uint32_t mpi_launch__size(char **environment)
{
    const char *text = g_environ_getenv(environment, "OMPI_COMM_WORLD_SIZE")
                           ?: g_environ_getenv(environment, "PMI_SIZE");
    guint64 size;

    return text && g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, &size, NULL) ? size : 0;
}
