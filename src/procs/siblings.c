#include "procs/siblings.h"

#include "procs/labels.h"

#include <sys/stat.h>
#include <unistd.h>

/* What launchers other than srun tell their processes, which may have its variables too. */
static const struct launcher {
    const char *rank, *size, *local_size;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"MPI_LOCALRANKID", "PMI_SIZE", "MPI_LOCALNRANKS"},
    {"PALS_RANKID", "PMI_SIZE", "PALS_LOCAL_SIZE"},
};

/* 0 if it is not set. */
static gint64 number(char **environment, const char *name)
{
    const char *text = g_environ_getenv(environment, name);
    gint64 value;

    return text && g_ascii_string_to_signed(text, 10, 0, G_MAXINT, &value, NULL) ? value : 0;
}

struct siblings siblings__find(char **environment)
{
    int rank = labels__rank(environment);

    if (rank < 0)
        return (struct siblings){.rank = -1};
    for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++)
        if (g_environ_getenv(environment, launchers[i].rank))
            return (struct siblings){rank, rank || number(environment, launchers[i].size) != 1,
                                     number(environment, launchers[i].local_size) != 1, false};

    gint64 tasks = number(environment, "SLURM_STEP_NUM_TASKS");
    /* Under srun --pty, task 0 is a shell at which somebody types. */
    if (tasks && rank == number(environment, "SLURM_PROCID"))
        return (struct siblings){
            rank, rank || (tasks > 1 && !g_environ_getenv(environment, "SLURM_PTY_PORT")),
            tasks != number(environment, "SLURM_STEP_NUM_NODES"), true};

    /* A batch script is Slurm's task 0 too, but of no step. */
    g_auto(GStrv) others = g_environ_unsetenv(g_strdupv(environment), "SLURM_PROCID");
    bool launched = labels__rank(others) >= 0;
    return (struct siblings){rank, rank || (launched && number(environment, "PMI_SIZE") != 1), true,
                             false};
}

/* The caller owns the result; NULL means an error. */
static char *value_of(char letter, const struct siblings *siblings, char **environment,
                      GError **error)
{
    char *value = NULL;

    switch (letter) {
    case '%':
        return g_strdup("%");
    case 'p':
        return g_strdup_printf("%d", getpid());
    case 'h':
        return g_strdup(g_get_host_name());
    case 'r':
        if (siblings->rank >= 0)
            return g_strdup_printf("%d", siblings->rank);
        error__usage(error, "-o: %%r needs a rank, and no launcher has given peak-bpf one; use %%h "
                            "or %%p, or put peak-bpf after mpirun or srun");
        return NULL;
    case 'j':
        if (!(value = labels__job(environment)))
            error__usage(error,
                         "-o: %%j needs a job id, and peak-bpf is not in a job of Slurm, PBS "
                         "or LSF; leave it out");
        return value;
    case 's':
        if (!(value = g_strdup(g_environ_getenv(environment, "SLURM_STEP_ID"))))
            error__usage(error,
                         "-o: %%s needs a step id, and srun did not start peak-bpf; leave it "
                         "out");
        return value;
    default:
        error__usage(error, "-o: %% must be followed by r (rank), h (host), j (job), s (step), p "
                            "(pid) or another %%");
        return NULL;
    }
}

/* Such as /dev/null, /dev/stdout or a pipe. */
static bool is_stream(const char *path)
{
    struct stat status;

    if (!stat(path, &status) && !S_ISREG(status.st_mode))
        return true;
    return g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
           g_str_has_prefix(path, "/proc/");
}

/* Where the pattern's extension starts, or else its end. */
static const char *find_extension(const char *pattern)
{
    const char *slash = strrchr(pattern, '/'), *base = slash ? slash + 1 : pattern;
    const char *dot = strrchr(base, '.');

    return dot && dot != base && !strchr(dot, '%') ? dot : base + strlen(base);
}

char *siblings__file_name(const struct siblings *siblings, const char *pattern, char **environment,
                          bool as_glob, GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    bool has_rank = false, has_host = false, has_pid = false;

    for (const char *at = pattern; *at; at++) {
        if (*at != '%') {
            g_string_append_c(name, *at);
            continue;
        }

        g_autofree char *value = value_of(*++at, siblings, environment, error);
        if (!value)
            return NULL;
        has_rank |= *at == 'r';
        has_host |= *at == 'h';
        has_pid |= *at == 'p';
        /* A value names no other folder. */
        g_strdelimit(value, strspn(value, ".") == strlen(value) ? "." : "/", '_');
        g_string_append(name, as_glob && strchr("rhp", *at) ? "*" : value);
    }

    bool is_ours = has_rank || (has_host && (has_pid || !siblings->share_node));
    if (siblings->several && !is_ours && *pattern && !is_stream(name->str)) {
        g_autofree char *rank = as_glob ? g_strdup(".*") : g_strdup_printf(".%d", siblings->rank);

        g_string_insert(name, (gssize)(name->len - strlen(find_extension(pattern))), rank);
    }
    return g_string_free(g_steal_pointer(&name), FALSE);
}
