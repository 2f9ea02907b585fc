#include "scale/machine.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define CPU_FOLDER "/sys/devices/system/cpu/cpu%d/"
#define MOST_CPUS 8192

/* The caller owns the result, which is empty if the file cannot be read. */
static G_GNUC_PRINTF(1, 2) char *read_file(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : g_strdup("");
}

/* What the pattern's group matches in the file, owned by the caller; NULL if nothing. */
static char *search_file(const char *path, const char *pattern)
{
    g_autofree char *text = read_file("%s", path);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static void find_caches(struct machine *machine, int cpu)
{
    for (int i = 0;; i++) {
        g_autofree char *level = read_file(CPU_FOLDER "cache/index%d/level", cpu, i);
        g_autofree char *type = read_file(CPU_FOLDER "cache/index%d/type", cpu, i);
        g_autofree char *kibibytes = read_file(CPU_FOLDER "cache/index%d/size", cpu, i);
        struct cache cache = {.bytes = g_ascii_strtoull(kibibytes, NULL, 10) << 10};

        if (!cache.bytes)
            return;
        g_snprintf(cache.name, sizeof(cache.name), "L%s%c", level,
                   *type == 'U' ? '\0' : g_ascii_tolower(*type));
        g_array_append_val(machine->caches, cache);
    }
}

static void count_cores(struct machine *machine)
{
    g_autoptr(GHashTable) cores = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    cpu_set_t allowed[MOST_CPUS / CPU_SETSIZE] = {0};

    sched_getaffinity(0, sizeof(allowed), allowed);
    for (int cpu = 0; cpu < MOST_CPUS; cpu++) {
        if (!CPU_ISSET_S(cpu, sizeof(allowed), allowed))
            continue;

        g_autofree char *siblings = read_file(CPU_FOLDER "topology/thread_siblings_list", cpu);
        g_hash_table_add(cores, *siblings ? g_strdup(siblings) : g_strdup_printf("%d", cpu));
        if (!machine->cpus++)
            find_caches(machine, cpu);
    }
    machine->cpus = MAX(machine->cpus, 1);
    machine->physical_cores = MAX(g_hash_table_size(cores), 1);
}

/* The processors' worth of time that cgroup v2 allows us; INFINITY if there is no limit. */
static double cpu_quota(void)
{
    g_autofree char *path = search_file("/proc/self/cgroup", "^0::(/.*)$");
    double least = INFINITY;

    for (char *end = path ? path + strlen(path) : NULL; end; end = strrchr(path, '/')) {
        *end = '\0';

        g_autofree char *limit = read_file("/sys/fs/cgroup%s/cpu.max", path);
        char *period;
        double quota = g_ascii_strtod(limit, &period);

        if (quota > 0)
            least = fmin(least, quota / g_ascii_strtod(period, NULL));
    }
    return least;
}

struct machine *machine__describe(void)
{
    struct machine *machine = g_new0(struct machine, 1);
    struct utsname system;

    uname(&system);
    machine->host = g_strdup(system.nodename);
    machine->kernel = g_strjoin(" ", system.sysname, system.release, system.machine, NULL);
    machine->processor = search_file("/proc/cpuinfo", "^model name\\s*: (.*)$");
    if (!machine->processor)
        machine->processor = g_strdup(system.machine);
    machine->caches = g_array_new(FALSE, FALSE, sizeof(struct cache));
    machine->memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize();
    if (getloadavg(&machine->load, 1) != 1)
        machine->load = NAN;
    count_cores(machine);
    machine->cores = machine->physical_cores > 1 ? machine->physical_cores : machine->cpus;
    machine->cores = fmax(fmin(machine->cores, floor(cpu_quota())), 1);
    return machine;
}

void machine__free(struct machine *machine)
{
    g_free(machine->host);
    g_free(machine->kernel);
    g_free(machine->processor);
    g_array_unref(machine->caches);
    g_free(machine);
}
