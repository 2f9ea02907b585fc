#include "procs/proc.h"

#include "base/clock.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define MAX_FILE_BYTES (8 << 20)

enum stat_field {
    STAT_NAME = 2,
    STAT_PARENT = 4,
    STAT_USER_TIME = 14,
    STAT_SYSTEM_TIME = 15,
    STAT_START_TIME = 22,
    STAT_ENVIRONMENT_START = 50,
    STAT_ENVIRONMENT_END = 51,
};

static GString *read_entry(int id, const char *name)
{
    char path[64], chunk[4096];

    snprintf(path, sizeof(path), "/proc/%d/%s", id, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;

    GString *text = g_string_new(NULL);
    ssize_t size;
    while (text->len < MAX_FILE_BYTES && (size = read(fd, chunk, sizeof(chunk))) > 0)
        g_string_append_len(text, chunk, size);
    close(fd);
    return text;
}

/* The rest of the text, from the value on; NULL if there is no such field. */
static const char *find_field(const GString *status, const char *field)
{
    char label[32];

    /* The kernel escapes a newline in the process's name, so a name cannot forge a field. */
    snprintf(label, sizeof(label), "\n%s:", field);
    const char *line = status ? strstr(status->str, label) : NULL;
    return line ? line + strlen(label) : NULL;
}

static long long status_field(const GString *status, const char *field)
{
    const char *value = find_field(status, field);

    return value ? strtoll(value, NULL, 10) : -1;
}

bool proc__is_ours(void)
{
    g_autofree char *self = g_file_read_link("/proc/self", NULL);

    return self && strtol(self, NULL, 10) == getpid();
}

unsigned long proc__pid_namespace(void)
{
    struct stat namespace;

    return stat("/proc/self/ns/pid", &namespace) ? 0 : namespace.st_ino;
}

long long proc__status(int id, const char *field)
{
    g_autoptr(GString) status = read_entry(id, "status");

    return status_field(status, field);
}

GArray *proc__groups(int tid)
{
    g_autoptr(GString) status = read_entry(tid, "status");
    char *rest = (char *)find_field(status, "Groups");
    GArray *groups = rest ? g_array_new(FALSE, FALSE, sizeof(gid_t)) : NULL;

    while (rest && g_ascii_isdigit(rest[strspn(rest, " \t")])) {
        gid_t group = strtoul(rest, &rest, 10);

        g_array_append_val(groups, group);
    }
    return groups;
}

uint64_t proc__code_pages(int tid)
{
    g_autoptr(GString) status = read_entry(tid, "status");
    long long program_kib = status_field(status, "VmExe");
    long long library_kib = status_field(status, "VmLib");

    if (program_kib < 0 || library_kib < 0)
        return 0;
    return (program_kib + library_kib) * 1024 / getpagesize();
}

static GArray *list_ids(const char *directory)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        int id = strtol(name, NULL, 10);

        if (id > 0)
            g_array_append_val(ids, id);
    }
    return ids;
}

GArray *proc__all(void)
{
    return list_ids("/proc");
}

GArray *proc__threads(int pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);

    return list_ids(path);
}

int proc__live_thread(int pid)
{
    if (proc__status(pid, "VmExe") >= 0)
        return pid;

    g_autoptr(GArray) tids = proc__threads(pid);
    for (unsigned i = 0; i < tids->len; i++)
        if (proc__status(g_array_index(tids, int, i), "VmExe") >= 0)
            return g_array_index(tids, int, i);
    return 0;
}

char *proc__comm(int pid)
{
    g_autoptr(GString) comm = read_entry(pid, "comm");

    return comm && comm->len ? g_strndup(comm->str, comm->len - 1) : NULL;
}

char **proc__split_strings(const char *text, size_t size)
{
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();

    for (size_t at = 0; at < size; at += strlen(text + at) + 1)
        g_strv_builder_add(strings, text + at);
    return g_strv_builder_end(strings);
}

char **proc__strings(int tid, const char *file)
{
    g_autoptr(GString) text = read_entry(tid, file);

    return text ? proc__split_strings(text->str, text->len) : NULL;
}

/* As proc(5) numbers them. The line is "PID (NAME) STATE PARENT ...", where NAME may hold anything.
 */
static uint64_t stat_field(const GString *stat, enum stat_field field)
{
    const char *place = stat ? strrchr(stat->str, ')') : NULL;

    for (int i = STAT_NAME; place && i < (int)field; i++)
        place = strchr(place + 1, ' ');
    return place ? strtoull(place, NULL, 10) : 0;
}

/* A process that has gained capabilities may not open its own `environ`. */
char **proc__first_environment(void)
{
    g_autoptr(GString) stat = read_entry(getpid(), "stat");
    uint64_t start = stat_field(stat, STAT_ENVIRONMENT_START);
    uint64_t end = stat_field(stat, STAT_ENVIRONMENT_END);

    return start && proc__is_ours() ? proc__split_strings((const char *)start, end - start) : NULL;
}

GArray *proc__new_children(GHashTable *parents)
{
    GArray *children = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) all = proc__all();

    for (unsigned i = 0; i < all->len; i++) {
        int pid = g_array_index(all, int, i);

        if (g_hash_table_contains(parents, GINT_TO_POINTER(pid)))
            continue;

        g_autoptr(GString) stat = read_entry(pid, "stat");
        if (g_hash_table_contains(parents, GINT_TO_POINTER(stat_field(stat, STAT_PARENT))))
            g_array_append_val(children, pid);
    }
    return children;
}

void proc__usage(int pid, uint64_t *user_ns, uint64_t *system_ns, uint64_t *peak_bytes)
{
    g_autoptr(GString) stat = read_entry(pid, "stat");
    uint64_t tick_ns = SECOND / sysconf(_SC_CLK_TCK);
    long long peak_kib = proc__status(pid, "VmHWM");

    *user_ns = stat_field(stat, STAT_USER_TIME) * tick_ns;
    *system_ns = stat_field(stat, STAT_SYSTEM_TIME) * tick_ns;
    *peak_bytes = MAX(peak_kib, 0) * 1024;
}

uint64_t proc__age(int pid)
{
    g_autoptr(GString) stat = read_entry(pid, "stat");
    uint64_t start_ns = stat_field(stat, STAT_START_TIME) * (SECOND / sysconf(_SC_CLK_TCK));
    uint64_t now_ns = clock__read(CLOCK_BOOTTIME);

    return start_ns ? now_ns - MIN(start_ns, now_ns) : 0;
}

uint64_t proc__queued(int tid)
{
    g_autoptr(GString) figures = read_entry(tid, "schedstat");
    const char *second = figures ? strchr(figures->str, ' ') : NULL;

    return second ? strtoull(second, NULL, 10) : 0;
}

bool proc__read_memory(int tid, uint64_t address, void *buffer, size_t size)
{
    struct iovec local = {buffer, size}, remote = {(void *)address, size};

    return process_vm_readv(tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

uint64_t proc__blocked_stack_pointer(int tid)
{
    /* The line ends with the stack pointer and the instruction pointer, or says "running". */
    g_autoptr(GString) line = read_entry(tid, "syscall");
    g_auto(GStrv) words = g_strsplit(line ? line->str : "", " ", 0);
    unsigned count = g_strv_length(words);

    return count >= 3 ? strtoull(words[count - 2], NULL, 16) : 0;
}
