/* observe FILE COMMAND...
 *
 * Runs a profiler, and writes to FILE what the kernel says of it, 20 times a second: the time, the
 * runs of its uprobe programs and of its sampling programs, its CPU seconds, and the bytes of its
 * BPF maps and of its peak resident memory. */
#include "bench.h"

#include <bpf/bpf.h>
#include <dirent.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PERIOD_US 50000
#define MAX_OBJECTS 1024

/* Kept after it is closed, so that sums never fall. An object may have several descriptors. */
struct object {
    bool is_map;
    long id, type, amount;
};

static struct object objects[MAX_OBJECTS];
static int object_count;

/* The number on the line of a /proc file that begins with `key`; 0 if there is none. */
static long read_field(const char *path, const char *key)
{
    FILE *file = fopen(path, "r");
    char line[256];
    long value = 0;

    if (!file)
        return 0;
    while (fgets(line, sizeof(line), file))
        if (strncmp(line, key, strlen(key)) == 0)
            value = strtol(line + strlen(key), NULL, 10);
    fclose(file);
    return value;
}

static void note_object(const char *path, bool is_map)
{
    struct object found = {is_map, read_field(path, is_map ? "map_id:" : "prog_id:"),
                           read_field(path, "prog_type:"),
                           read_field(path, is_map ? "memlock:" : "run_cnt:")};
    int i = 0;

    while (i < object_count && (objects[i].is_map != is_map || objects[i].id != found.id))
        i++;
    if (i == MAX_OBJECTS)
        errx(1, "the command has more than %d BPF objects", MAX_OBJECTS);
    if (i == object_count)
        object_count++;
    if (found.amount >= objects[i].amount)
        objects[i] = found;
}

static void note_descriptors(pid_t pid)
{
    char path[512];

    snprintf(path, sizeof(path), "/proc/%d/fd", pid);

    DIR *folder = opendir(path);

    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char target[32] = "";

        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof(target) - 1) < 0)
            continue;
        snprintf(path, sizeof(path), "/proc/%d/fdinfo/%s", pid, entry->d_name);
        if (strcmp(target, "anon_inode:bpf-map") == 0)
            note_object(path, true);
        else if (strcmp(target, "anon_inode:bpf-prog") == 0)
            note_object(path, false);
    }
    closedir(folder);
}

static long sum_of(bool is_map, long type)
{
    long sum = 0;

    for (int i = 0; i < object_count; i++)
        if (objects[i].is_map == is_map && objects[i].type == type)
            sum += objects[i].amount;
    return sum;
}

static void write_line(FILE *file, pid_t pid)
{
    char status[64];
    clockid_t clock;

    snprintf(status, sizeof(status), "/proc/%d/status", pid);
    note_descriptors(pid);
    if (clock_getcpuclockid(pid, &clock) == 0)
        fprintf(file, "%.6f %ld %ld %.6f %ld %ld\n", seconds_on(CLOCK_REALTIME),
                sum_of(false, BPF_PROG_TYPE_KPROBE), sum_of(false, BPF_PROG_TYPE_PERF_EVENT),
                seconds_on(clock), sum_of(true, 0), read_field(status, "VmHWM:") * 1024);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: observe FILE COMMAND...");

    FILE *file = fopen(argv[1], "we");
    int status = 0;

    if (!file)
        err(1, "%s", argv[1]);
    /* The kernel counts the runs of programs for as long as this descriptor is open. */
    if (bpf_enable_stats(BPF_STATS_RUN_TIME) < 0)
        err(1, "cannot turn on BPF statistics");

    pid_t child = fork();

    if (child == 0) {
        execvp(argv[2], argv + 2);
        err(127, "%s", argv[2]);
    }
    if (child < 0)
        err(1, "fork");
    for (; waitpid(child, &status, WNOHANG) == 0; usleep(PERIOD_US))
        write_line(file, child);
    fclose(file);
    return status != 0;
}
