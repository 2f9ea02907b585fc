/* What --help prints. The shells' completion reads it too: an option's line has its value in
 * capitals, and then any choices, as "a, b or c". */
#include "cli/commands.h"

#define TARGET_OPTIONS                                                                             \
    "Targets (merged; by default the groups BLAS, LAPACK, FFTW, PBLAS and ScaLAPACK):\n"           \
    "  -g, --group A,B         of those, and MPI               [PEAK_TARGET_CONFIG]\n"             \
    "  -t, --target a,b        functions, globs, library!symbol       [PEAK_TARGET]\n"             \
    "  -f, --target-file FILE  one function a line         [PEAK_TARGET_CONFIG_ENV]\n"

#define NODE_OPTIONS                                                                               \
    "      --cgroup DIR        only this subtree of cgroup v2\n"                                   \
    "      --exclude-user A,B  leave out these users\n"                                            \
    "      --exclude-job A,B   leave out these jobs\n"                                             \
    "      --keep-libraries SECONDS  keep a library probed so long after use (300)\n"

#define COST_OPTIONS                                                                               \
    "Cost (routines that cost too much are shed, and their time is sampled):\n"                    \
    "      --overhead PERCENT  budget of each thread, after 50 ms (default 1)\n"                   \
    "      --cost SECONDS      limit for each process instead; 0 for none [PEAK_COST]\n"           \
    "      --exact             no limit: count and time every call\n"

#define ATTACH_OPTION "      --attach HOW        auto (default), session, multi or tracefs\n"

#define PROBE_OPTIONS                                                                              \
    "Seldom needed:\n"                                                                             \
    "      --returns HOW       auto (default), uretprobe, instruction or none\n" ATTACH_OPTION

#define CAPTURE_OPTIONS                                                                            \
    PROBE_OPTIONS                                                                                  \
    "      --table-size ROWS   room for pairs of live thread and routine (40960)\n"

#define SCOPE_OPTIONS                                                                              \
    "  -p, --pid PID,...       these processes and their descendants\n"                            \
    "  -a, --all-processes     the whole node, which the next four options apply "                 \
    "to\n" NODE_OPTIONS

#define DURATION_OPTION "  -d, --duration SECONDS  stop after this long; Ctrl-C stops at once\n"

#define RULES_OPTION "      --rules DIR         add or replace advice rules with DIR/*.lua\n"

#define OUTPUT_OPTIONS                                                                             \
    "      --format FORMAT     text (default), csv, json, html, ipm-xml or timeline\n"             \
    "      --all               list every routine in the text report\n" RULES_OPTION

static const char *const texts[] = {
    [COMMAND_PROFILE] =
        "Shows which BLAS, LAPACK, FFTW, ScaLAPACK and MPI routines a program spends its\n"
        "time in. The program needs no change, and may be running already.\n"
        "\n"
        "Usage:\n"
        "  peak-bpf [OPTIONS] -- COMMAND...    run a command; report on standard error\n"
        "  peak-bpf [OPTIONS] -p PID[,PID...]  attach to processes and their descendants\n"
        "  peak-bpf [OPTIONS] -a               profile every process on the node\n"
        "  peak-bpf top                        live view of the node, or of -p PID\n"
        "  peak-bpf monitor                    export node metrics and save job profiles\n"
        "  peak-bpf report PROFILE...          merge and print saved profiles\n"
        "  peak-bpf diff PROFILE PROFILE       compare two saved profiles\n"
        "  peak-bpf advise PROFILE...          say what wastes time, and what to change\n"
        "  peak-bpf scale [PROGRAM]            study how an OpenMP program scales\n"
        "  peak-bpf list [-p PID | LIBRARY]    show the targets, or what would be probed\n"
        "  peak-bpf doctor                     check this machine, and what probes cost\n"
        "\n"
        "Processes:\n" SCOPE_OPTIONS "\n" TARGET_OPTIONS "\n" COST_OPTIONS "\n"
        "Output:\n" DURATION_OPTION
        "  -o, --output FILE       also save the profile; %r is the rank, %h the host\n"
        "                          and %j the job\n" OUTPUT_OPTIONS
        "      --trace             keep each call with its times, for advise and timeline\n"
        "      --trace-size MIB    the same, up to this size (64)\n"
        "\n" CAPTURE_OPTIONS
        "      --hook WHEN         auto (default), on or off: hold a command's processes\n"
        "                          through LD_AUDIT until new libraries are probed\n"
        "      --version           print the version and the commit\n"
        "  -h, --help              print this; each command has its own\n"
        "\n"
        "Examples:\n"
        "  sudo peak-bpf -g MPI,BLAS -- mpirun -np 4 ./solver input.dat\n"
        "  sudo peak-bpf -p 4711 -d 30 -o job.peak\n"
        "  sudo peak-bpf --exact -t 'dgemm_,my_solve*' -- python3 job.py\n"
        "  sudo PEAK_TARGET_CONFIG=BLAS,FFTW PEAK_COST=10 peak-bpf -p 4711\n"
        "  peak-bpf report --format html job.peak >job.html\n"
        "\n"
        "There is more in `man peak-bpf`, and for a command in `man peak-bpf-COMMAND`.\n",
    [COMMAND_REPORT] =
        "Merges profiles that were saved with -o, and prints them.\n"
        "\n"
        "Usage: peak-bpf report [OPTIONS] PROFILE...\n"
        "\n" OUTPUT_OPTIONS "  -o, --output FILE       also save the merged profile\n"
        "      --launch N          only the ranks of the Nth MPI launch\n"
        "\n"
        "Example:\n"
        "  peak-bpf report --format json node1.peak node2.peak\n",
    [COMMAND_DIFF] = "Shows two saved profiles side by side, routine by routine.\n"
                     "\n"
                     "Usage: peak-bpf diff [OPTIONS] PROFILE PROFILE\n"
                     "\n"
                     "      --format FORMAT     text (default), csv or json\n"
                     "      --all               list every routine in the text\n"
                     "\n"
                     "Example:\n"
                     "  peak-bpf diff reference.peak openblas.peak\n",
    [COMMAND_ADVISE] =
        "Finds what wastes time in saved profiles, and says what to change. Waits between\n"
        "MPI ranks are measured if the profile was taken with -g MPI --trace.\n"
        "\n"
        "Usage: peak-bpf advise [OPTIONS] PROFILE...\n"
        "\n"
        "      --format FORMAT     text (default) or json\n"
        "      --all               also list the trivial findings\n" RULES_OPTION "\n"
        "Example:\n"
        "  peak-bpf advise node1.peak node2.peak\n",
    [COMMAND_LIST] =
        "Prints the targets, one a line. With a process or library, prints what would\n"
        "be probed there, and how. It places no probe.\n"
        "\n"
        "Usage: peak-bpf list [OPTIONS] [-p PID | LIBRARY...]\n"
        "\n"
        "  -p, --pid PID,...       look at the files that these processes map\n"
        "\n" TARGET_OPTIONS "\n" PROBE_OPTIONS "\n"
        "Examples:\n"
        "  peak-bpf list -g FFTW\n"
        "  peak-bpf list -t 'zgemm*' -p 4711\n",
    [COMMAND_TOP] =
        "Shows which jobs, processes and routines are in the numerical libraries now.\n"
        "Press h there for the keys. Without a terminal, it prints a table each interval.\n"
        "\n"
        "Usage: peak-bpf top [OPTIONS] [-p PID[,PID...]]\n"
        "\n"
        "      --by VIEW           job (default), process or routine (default with -p)\n"
        "      --sort COLUMN       cores (default), gflops, rate, time, calls or name\n"
        "      --interval SECONDS  time between updates (default 2)\n" DURATION_OPTION "\n"
        "Processes (by default, the whole node):\n" SCOPE_OPTIONS "\n" TARGET_OPTIONS
        "\n" COST_OPTIONS "\n" CAPTURE_OPTIONS "\n"
        "Examples:\n"
        "  sudo peak-bpf top\n"
        "  sudo peak-bpf top -p 4711 --sort calls -d 60 >minute.txt\n",
    [COMMAND_MONITOR] =
        "Watches the whole node, for Prometheus and for the users of each job.\n"
        "\n"
        "Usage: peak-bpf monitor [OPTIONS]\n"
        "\n"
        "Output (give at least one):\n"
        "      --listen ADDR:PORT  serve /metrics and /health there\n"
        "      --textfile FILE     write the metrics for node_exporter\n"
        "      --job-dir DIR       save each job's profile, for its user alone\n"
        "\n"
        "Settings:\n"
        "      --interval SECONDS  how often the output is updated (default 15)\n"
        "      --max-series N      the most series; the rest is added up (default 20000)\n"
        "      --serve-as USER     who runs the web server (default nobody)\n"
        "  -c, --config FILE       lines of `name = value`, named like the long "
        "options\n" DURATION_OPTION "\n"
        "Processes:\n" NODE_OPTIONS "\n" TARGET_OPTIONS "\n" COST_OPTIONS "\n" CAPTURE_OPTIONS "\n"
        "Examples:\n"
        "  sudo peak-bpf monitor --listen 127.0.0.1:19464 --job-dir /shared/peak\n"
        "  peak-bpf report /shared/peak/4711@$UID@*\n"
        "  sudo systemctl enable --now peak-bpf-monitor    # the installed service\n",
    [COMMAND_SCALE] =
        "Builds an OpenMP program, runs it with many thread counts, sizes and compiler\n"
        "flags, and reports how it scales and what stops it. PROGRAM is a built program,\n"
        "a directory with a hotspot.cfg, or a sample: matrix, heat2d or mandel.\n"
        "\n"
        "Usage: peak-bpf scale [OPTIONS] [--] [PROGRAM [ARGUMENT...]]\n"
        "\n"
        "  -c, --config FILE       how to build and run it (default hotspot.cfg)\n"
        "  -o, --output DIR        for report.html and study.json (default PROGRAM-study)\n"
        "      --threads A,B,...   thread counts (default 1 up to the cores)\n"
        "      --sizes A,B,...     problem sizes, given as $N and as {size} in arguments\n"
        "      --count N           runs for the stability check (default 8)\n"
        "      --timeout SECONDS   limit for each build and run (default 600)\n"
        "      --cores N           the most threads to fit (default this machine's cores)\n"
        "      --baseline HOW      full (default), quick or none: measure the "
        "machine\n" RULES_OPTION "  -d, --debug             show each command and its output\n"
        "\n"
        "Routines and parallel regions need sudo. Builds and runs stay your own.\n"
        "\n"
        "Examples:\n"
        "  sudo peak-bpf scale matrix\n"
        "  peak-bpf scale --sizes 1000,2000,4000 -- ./solver -n {size}\n",
    [COMMAND_DOCTOR] = "Checks what this kernel and these privileges allow, measures what probes\n"
                       "cost, and says what to change. Exits with 1 if profiling cannot work.\n"
                       "\n"
                       "Usage: peak-bpf doctor [OPTIONS]\n"
                       "\n" ATTACH_OPTION,
};

int command__help(enum command command)
{
    return fputs(texts[command], stdout) < 0;
}
