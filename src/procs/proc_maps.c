/* A process's mappings of code, and the files behind them. */
#include "procs/proc.h"

#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define PAGEMAP_PRESENT (1ULL << 63)
#define PAGEMAP_FRAME ((1ULL << 55) - 1)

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

/* glibc's setgroups would change those of every thread. */
static bool set_thread_groups(const GArray *groups)
{
    return !syscall(SYS_setgroups, groups->len, groups->data);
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

    g_autoptr(GArray) groups = proc__groups(tid);
    g_autoptr(GArray) own_groups = proc__groups(gettid());
    bool has_groups = groups && own_groups && set_thread_groups(groups);
    int own_gid = setfsgid(gid), own_uid = setfsuid(uid);

    fd = descriptor__open_regular(path);
    setfsuid(own_uid);
    setfsgid(own_gid);
    if (has_groups)
        set_thread_groups(own_groups);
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
