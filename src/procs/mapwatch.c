#include "procs/mapwatch.h"

#include "procs/perf.h"
#include "procs/ring.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* The rings share this many pages, since they count as our resident memory. */
#define TOTAL_PAGES 1024
#define LARGEST_RECORD (PATH_MAX + 128)
#define FEWEST_PAGES 4
#define MOST_PAGES 64

struct mapwatch {
    GArray *fds;
    GPtrArray *rings; /* struct perf_event_mmap_page, each followed by its data */
    size_t data_size;
    int epoll;
};

struct mmap2_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t address, length, offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
    char path[];
};

struct comm_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    char name[];
};

static bool map_rings(struct mapwatch *watch)
{
    size_t pages = MOST_PAGES;

    while (pages > FEWEST_PAGES && pages * watch->fds->len > TOTAL_PAGES)
        pages /= 2;
    watch->data_size = pages * getpagesize();
    for (unsigned i = 0; i < watch->fds->len; i++) {
        int fd = g_array_index(watch->fds, int, i);
        struct epoll_event wanted = {.events = EPOLLIN};
        void *ring =
            mmap(NULL, watch->data_size + getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

        if (ring == MAP_FAILED)
            return false;
        g_ptr_array_add(watch->rings, ring);
        if (epoll_ctl(watch->epoll, EPOLL_CTL_ADD, fd, &wanted))
            return false;
    }
    return true;
}

struct mapwatch *mapwatch__new(GError **error)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TIME,
        .sample_id_all = 1,
        .mmap = 1,
        .mmap2 = 1,
        .comm = 1,
        .comm_exec = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
        .wakeup_watermark = 1,
    };
    GArray *fds = perf__open_everywhere(&attributes, "watch for new libraries", error);

    if (!fds)
        return NULL;

    struct mapwatch *watch = g_new0(struct mapwatch, 1);
    watch->fds = fds;
    watch->rings = g_ptr_array_new();
    watch->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (map_rings(watch))
        return watch;
    error__fail(error, "cannot map the buffers that report new libraries: %s; raise `ulimit -l`",
                g_strerror(errno));
    mapwatch__free(watch);
    return NULL;
}

void mapwatch__free(struct mapwatch *watch)
{
    if (!watch)
        return;
    for (unsigned i = 0; i < watch->rings->len; i++)
        munmap(watch->rings->pdata[i], watch->data_size + getpagesize());
    g_ptr_array_unref(watch->rings);
    g_array_unref(watch->fds);
    close(watch->epoll);
    g_free(watch);
}

int mapwatch__fd(const struct mapwatch *watch)
{
    return watch->epoll;
}

static void decode(const struct perf_event_header *header, void *changes)
{
    const struct mmap2_record *mapped = (const void *)header;
    const struct comm_record *named = (const void *)header;
    struct change change = {0};

    memcpy(&change.time_ns, (const char *)header + header->size - sizeof(uint64_t),
           sizeof(uint64_t));
    if (header->type == PERF_RECORD_MMAP2) {
        change.kind = CHANGE_MAPPED;
        change.mapping = (struct code_mapping){
            .start = mapped->address,
            .end = mapped->address + mapped->length,
            .offset = mapped->offset,
            .device = makedev(mapped->major, mapped->minor),
            .inode = mapped->inode,
            .path = g_strdup(mapped->path),
        };
    } else if (header->type == PERF_RECORD_COMM) {
        change.kind = header->misc & PERF_RECORD_MISC_COMM_EXEC ? CHANGE_EXEC : CHANGE_RENAMED;
        change.mapping.path = g_strdup(named->name);
    } else {
        return;
    }
    change.pid = named->pid;
    change.tid = named->tid;
    g_array_append_val(changes, change);
}

void mapwatch__read(struct mapwatch *watch, GArray *changes)
{
    for (unsigned i = 0; i < watch->rings->len; i++) {
        struct perf_event_mmap_page *ring = watch->rings->pdata[i];
        uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
        uint64_t tail = ring->data_tail;

        /* The kernel reports a loss only with the next record that fits, which may be long in
         * coming. */
        if (head - tail + LARGEST_RECORD > watch->data_size)
            g_array_append_vals(changes, &(struct change){.kind = CHANGE_LOST}, 1);
        ring__drain(ring, watch->data_size, decode, changes);
    }
}
