#include "procs/proc.h"

#include "base/clock.h"
#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#define MAX_FILE_BYTES (8 << 20)
#define PAGEMAP_PRESENT (1ULL << 63)
#define PAGEMAP_FRAME ((1ULL << 55) - 1)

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

static long long status_field(const GString *status, const char *field)
{
    char label[32];

    /* The kernel escapes a newline in the process's name, so a name cannot forge a field. */
    snprintf(label, sizeof(label), "\n%s:", field);
    const char *line = status ? strstr(status->str, label) : NULL;
    return line ? strtoll(line + strlen(label), NULL, 10) : -1;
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

uint64_t proc__code_pages(int tid)
{
    g_autoptr(GString) status = read_entry(tid, "status");
    long long program_kib = status_field(status, "VmExe");
    long long library_kib = status_field(status, "VmLib");

    if (program_kib < 0 || library_kib < 0)
        return 0;
    return (program_kib + library_kib) * 1024 / getpagesize();
}

int proc__live_thread(int pid)
{
    if (proc__status(pid, "VmExe") >= 0)
        return pid;

    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
    for (const char *name; tasks && (name = g_dir_read_name(tasks));) {
        int tid = strtol(name, NULL, 10);

        if (proc__status(tid, "VmExe") >= 0)
            return tid;
    }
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

static void clear_mapping(void *mapping)
{
    g_free(((struct code_mapping *)mapping)->path);
}

GArray *proc__code_mappings(int tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", tid);
    FILE *maps = fopen(path, "re");

    if (!maps)
        return NULL;

    GArray *mappings = g_array_new(FALSE, FALSE, sizeof(struct code_mapping));
    g_autofree char *line = NULL;
    size_t room = 0;

    g_array_set_clear_func(mappings, clear_mapping);
    while (getline(&line, &room, maps) > 0) {
        struct code_mapping mapping;
        unsigned major, minor;
        char access[5];
        int name_at = 0;

        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
                   &mapping.start, &mapping.end, access, &mapping.offset, &major, &minor,
                   &mapping.inode, &name_at) != 7 ||
            access[2] != 'x')
            continue;
        mapping.device = makedev(major, minor);
        mapping.path = g_strndup(line + name_at, strcspn(line + name_at, "\n"));
        g_array_append_val(mappings, mapping);
    }
    fclose(maps);
    return mappings;
}

bool proc__is_file(const struct code_mapping *mapping)
{
    return mapping->inode && mapping->path[0] == '/' &&
           !g_str_has_prefix(mapping->path, "/dev/zero") &&
           !g_str_has_prefix(mapping->path, "/SYSV");
}

char *proc__plain_path(const char *path)
{
    return g_strndup(path, strlen(path) -
                               (g_str_has_suffix(path, PROC_DELETED) ? strlen(PROC_DELETED) : 0));
}

GArray *proc__all(void)
{
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GDir) all = g_dir_open("/proc", 0, NULL);

    for (const char *name; all && (name = g_dir_read_name(all));) {
        int pid = strtol(name, NULL, 10);

        if (pid > 0)
            g_array_append_val(pids, pid);
    }
    return pids;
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

/* The number of the physical page that caches the file's start; 0 if it cannot be learnt. */
static uint64_t first_page(int fd, int pagemap)
{
    size_t size = getpagesize();
    void *page = mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);
    uint64_t entry = 0;

    if (page == MAP_FAILED)
        return 0;

    bool known = pread(pagemap, &entry, sizeof(entry), (uintptr_t)page / size * sizeof(entry)) > 0;
    munmap(page, size);
    return known && entry & PAGEMAP_PRESENT ? entry & PAGEMAP_FRAME : 0;
}

bool proc__share_pages(int fd, int other)
{
    int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    uint64_t page = first_page(fd, pagemap);
    bool same = page && page == first_page(other, pagemap);

    close(pagemap);
    return same;
}

/* Root has no rights on a file system that squashes it, but the process's owner has. */
static int open_as_anyone(const char *path, int tid)
{
    int fd = descriptor__open_regular(path);

    if (fd != -EACCES)
        return fd;

    long long uid = proc__status(tid, "Uid"), gid = proc__status(tid, "Gid");
    if (uid < 0 || gid < 0)
        return fd;

    int own_gid = setfsgid(gid), own_uid = setfsuid(uid);
    fd = descriptor__open_regular(path);
    setfsuid(own_uid);
    setfsgid(own_gid);
    return fd;
}

/* A path proves nothing, since the file there may have been replaced. */
static int open_by_path(int tid, const char *root, const struct code_mapping *mapping)
{
    g_autofree char *path = g_strconcat(root, mapping->path, NULL);
    int fd = open_as_anyone(path, tid);
    struct stat status;

    if (fd < 0 || (!fstat(fd, &status) && status.st_ino == mapping->inode))
        return fd;
    close(fd);
    return -ESTALE;
}

int proc__open_mapped(int tid, const struct code_mapping *mapping)
{
    g_autofree char *root = g_strdup_printf("/proc/%d/root", tid);
    g_autofree char *link = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
                                            mapping->start, mapping->end);
    g_autofree char *target = g_file_read_link(link, NULL);
    int fd = -ENOENT;

    /* After an exec, another file may be mapped at the same addresses. */
    if (target && g_str_has_suffix(target, PROC_DELETED) &&
        !g_str_has_suffix(mapping->path, PROC_DELETED))
        target[strlen(target) - strlen(PROC_DELETED)] = '\0';
    if (target && (g_str_has_suffix(target, mapping->path) || strchr(target, '\n')))
        fd = open_as_anyone(link, tid);
    if (fd >= 0)
        return fd;

    int by_path = open_by_path(tid, root, mapping);
    if (by_path < 0)
        by_path = open_by_path(tid, "", mapping);
    return by_path >= 0 || fd == -ENOENT ? by_path : fd;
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
