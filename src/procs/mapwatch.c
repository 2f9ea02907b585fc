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

/* One for each processor. */
struct rings {
    GArray *fds;
    GPtrArray *mapped; /* struct perf_event_mmap_page, each followed by its data */
    size_t data_size;
    int epoll;
};

/* A ring has one level at which it wakes its reader, for good. So the records go to large rings
 * that wake when they are filling, and again to tiny ones that are never read and wake at each. */
struct mapwatch {
    struct rings records, bells;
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

static bool map_rings(struct rings *rings, int protection)
{
    for (unsigned i = 0; i < rings->fds->len; i++) {
        int fd = g_array_index(rings->fds, int, i);
        struct epoll_event wanted = {.events = EPOLLIN};
        void *ring = mmap(NULL, rings->data_size + getpagesize(), protection, MAP_SHARED, fd, 0);

        if (ring == MAP_FAILED)
            return false;
        g_ptr_array_add(rings->mapped, ring);
        if (epoll_ctl(rings->epoll, EPOLL_CTL_ADD, fd, &wanted))
            return false;
    }
    return true;
}

/* The kernel writes over a ring that we cannot write to, so that it is never full. */
static bool open_rings(struct rings *rings, size_t pages, uint32_t wake_bytes, int protection,
                       GError **error)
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
        .wakeup_watermark = wake_bytes,
    };

    if (!(rings->fds = perf__open_everywhere(&attributes, "watch for new libraries", error)))
        return false;
    rings->mapped = g_ptr_array_new();
    rings->data_size = pages * getpagesize();
    rings->epoll = epoll_create1(EPOLL_CLOEXEC);
    return map_rings(rings, protection) ||
           error__fail(error,
                       "cannot map the buffers that report new libraries: %s; raise `ulimit -l`",
                       g_strerror(errno));
}

static void close_rings(struct rings *rings)
{
    if (!rings->fds)
        return;
    for (unsigned i = 0; i < rings->mapped->len; i++)
        munmap(rings->mapped->pdata[i], rings->data_size + getpagesize());
    g_ptr_array_unref(rings->mapped);
    g_array_unref(rings->fds);
    close(rings->epoll);
}

struct mapwatch *mapwatch__new(GError **error)
{
    struct mapwatch *watch = g_new0(struct mapwatch, 1);
    size_t pages = MOST_PAGES;
    bool has_bells = open_rings(&watch->bells, 1, 1, PROT_READ, error);

    while (has_bells && pages > FEWEST_PAGES && pages * watch->bells.fds->len > TOTAL_PAGES)
        pages /= 2;
    if (has_bells && open_rings(&watch->records, pages, pages * getpagesize() / 4,
                                PROT_READ | PROT_WRITE, error))
        return watch;
    mapwatch__free(watch);
    return NULL;
}

void mapwatch__free(struct mapwatch *watch)
{
    if (!watch)
        return;
    close_rings(&watch->records);
    close_rings(&watch->bells);
    g_free(watch);
}

int mapwatch__fd(const struct mapwatch *watch)
{
    return watch->bells.epoll;
}

int mapwatch__filling_fd(const struct mapwatch *watch)
{
    return watch->records.epoll;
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
        change.text = g_strdup(named->name);
    } else {
        return;
    }
    change.pid = named->pid;
    change.tid = named->tid;
    g_array_append_val(changes, change);
}

void mapwatch__read(struct mapwatch *watch, GArray *changes)
{
    for (unsigned i = 0; i < watch->records.mapped->len; i++) {
        struct perf_event_mmap_page *ring = watch->records.mapped->pdata[i];
        uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
        uint64_t tail = ring->data_tail;

        /* The kernel reports a loss only with the next record that fits, which may be long in
         * coming. */
        if (head - tail + LARGEST_RECORD > watch->records.data_size)
            g_array_append_vals(changes, &(struct change){.kind = CHANGE_LOST}, 1);
        ring__drain(ring, watch->records.data_size, decode, changes);
    }
}
