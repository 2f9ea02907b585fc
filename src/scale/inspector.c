#include "scale/inspector.h"

#include "base/clock.h"
#include "base/order.h"
#include "procs/perf.h"
#include "procs/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define RING_PAGES 64 /* half of what an ordinary user may lock for each processor */
#define WANTED_SAMPLES 50000
#define MOST_EVENTS 2000000

static const struct {
    const char *name;
    uint32_t type;
    uint64_t config;
} counted[] = {
    {"task_clock_ns", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache_references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
};

/* A sample, a new mapping or a fork. Each processor has its own ring, so they are sorted later. */
struct event {
    uint64_t time_ns; /* the first member, which sorts it */
    uint32_t type, pid, parent;
    uint64_t address, length, offset;
    const char *file;
};

struct inspector {
    uint64_t period_ns;
    int failure; /* an errno */
    bool lost;
    int counters[G_N_ELEMENTS(counted)];
    GPtrArray *rings; /* each keeps its event open */
    GArray *events;   /* struct event */
    GStringChunk *files;
};

static size_t ring_bytes(void)
{
    return (size_t)RING_PAGES * getpagesize();
}

static void unmap_ring(void *ring)
{
    munmap(ring, ring_bytes() + getpagesize());
}

struct inspector *inspector__new(double cpu_s)
{
    struct inspector *inspector = g_new0(struct inspector, 1);

    /* Not a round time, which could keep step with the program. */
    inspector->period_ns = MAX(cpu_s * SECOND / WANTED_SAMPLES, 997 * MICROSECOND);
    memset(inspector->counters, -1, sizeof(inspector->counters));
    inspector->rings = g_ptr_array_new_with_free_func(unmap_ring);
    inspector->events = g_array_new(FALSE, FALSE, sizeof(struct event));
    inspector->files = g_string_chunk_new(1024);
    return inspector;
}

void inspector__free(struct inspector *inspector)
{
    for (size_t i = 0; i < G_N_ELEMENTS(counted); i++)
        if (inspector->counters[i] >= 0)
            close(inspector->counters[i]);
    g_ptr_array_unref(inspector->rings);
    g_array_unref(inspector->events);
    g_string_chunk_free(inspector->files);
    g_free(inspector);
}

static struct perf_event_attr following_exec(uint32_t type, uint64_t config)
{
    return (struct perf_event_attr){.type = type,
                                    .config = config,
                                    .disabled = 1,
                                    .enable_on_exec = 1,
                                    .inherit = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
}

/* An event that children inherit can have a ring only if it is tied to one processor. */
static void open_rings(struct inspector *inspector, int pid)
{
    struct perf_event_attr sampling = following_exec(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);

    sampling.sample_period = inspector->period_ns;
    sampling.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    sampling.mmap = sampling.task = sampling.sample_id_all = sampling.use_clockid = 1;
    sampling.clockid = CLOCK_MONOTONIC;
    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF) && !inspector->failure; cpu++) {
        int fd = perf__open(&sampling, pid, cpu);

        if (fd < 0) {
            inspector->failure = fd == -ENODEV ? 0 : -fd;
            continue;
        }

        void *ring =
            mmap(NULL, ring_bytes() + getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (ring == MAP_FAILED)
            inspector->failure = errno;
        else
            g_ptr_array_add(inspector->rings, ring);
        close(fd);
    }
}

static void attach(void *context, int pid)
{
    struct inspector *inspector = context;

    open_rings(inspector, pid);
    for (size_t i = 0; i < G_N_ELEMENTS(counted); i++) {
        struct perf_event_attr counting = following_exec(counted[i].type, counted[i].config);

        counting.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        inspector->counters[i] = perf__open(&counting, pid, -1);
    }
}

/* The layouts are those in linux/perf_event.h. With our sample_type, all end in the time. */
static void take_record(const struct perf_event_header *record, void *context)
{
    struct inspector *inspector = context;
    const uint64_t *words = (const uint64_t *)(record + 1);
    const uint32_t *halves = (const uint32_t *)words;
    struct event event = {.time_ns = words[record->size / 8 - 2], .type = record->type};

    if (record->type == PERF_RECORD_SAMPLE) {
        event.address = words[0];
        event.pid = halves[2];
    } else if (record->type == PERF_RECORD_MMAP) {
        const char *path = (const char *)&words[4];

        event.pid = halves[0];
        event.address = words[1];
        event.length = words[2];
        event.offset = words[3];
        if (path[0] == '/' && path[1] != '/') /* not "//anon" or "[vdso]" */
            event.file = g_string_chunk_insert_const(inspector->files, path);
    } else if (record->type == PERF_RECORD_FORK && halves[0] != halves[1]) {
        event.pid = halves[0];
        event.parent = halves[1];
    }
    inspector->lost |= record->type == PERF_RECORD_LOST || inspector->events->len == MOST_EVENTS;
    if (event.pid && !inspector->lost)
        g_array_append_val(inspector->events, event);
}

static void drain(void *context)
{
    struct inspector *inspector = context;

    for (guint i = 0; i < inspector->rings->len; i++)
        ring__drain(inspector->rings->pdata[i], ring_bytes(), take_record, inspector);
}

struct observer inspector__observer(struct inspector *inspector)
{
    return (struct observer){attach, drain, inspector};
}

/* A process's mappings are a list, the latest first, whose tail it shares with its parent. */
struct mapped {
    const struct event *mapping;
    const struct mapped *earlier;
};

static struct hit locate(const struct mapped *mapped, uint64_t address)
{
    for (; mapped; mapped = mapped->earlier) {
        const struct event *mapping = mapped->mapping;

        if (address - mapping->address < mapping->length && mapping->file)
            return (struct hit){mapping->file, address - mapping->address + mapping->offset};
        if (address - mapping->address < mapping->length)
            break;
    }
    return (struct hit){NULL, 0};
}

static GArray *replay(const GArray *events)
{
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL); /* pid -> struct mapped */
    g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func(g_free);
    GArray *hits = g_array_new(FALSE, FALSE, sizeof(struct hit));

    for (guint i = 0; i < events->len; i++) {
        const struct event *event = &g_array_index(events, struct event, i);
        struct mapped *mapped =
            g_hash_table_lookup(latest, GUINT_TO_POINTER(event->parent ?: event->pid));

        if (event->type == PERF_RECORD_SAMPLE) {
            struct hit hit = locate(mapped, event->address);

            g_array_append_val(hits, hit);
            continue;
        }
        if (event->type == PERF_RECORD_MMAP) {
            mapped = g_memdup2(&(struct mapped){event, mapped}, sizeof(*mapped));
            g_ptr_array_add(links, mapped);
        }
        g_hash_table_insert(latest, GUINT_TO_POINTER(event->pid), mapped);
    }
    return hits;
}

GArray *inspector__hits(struct inspector *inspector, GError **error)
{
    drain(inspector);
    if (inspector->failure) {
        error__fail(error,
                    "the kernel does not let us sample (%s); use sudo, or have "
                    "kernel.perf_event_paranoid set to 2",
                    g_strerror(inspector->failure));
        return NULL;
    }
    if (inspector->lost) {
        error__fail(error, "samples were lost, since the run starts very many processes");
        return NULL;
    }
    g_array_sort(inspector->events, order__by_uint64);
    return replay(inspector->events);
}

GArray *inspector__counters(const struct inspector *inspector)
{
    GArray *counters = g_array_new(FALSE, FALSE, sizeof(struct counter));

    for (size_t i = 0; i < G_N_ELEMENTS(counted); i++) {
        struct {
            uint64_t value, enabled_ns, running_ns;
        } count;

        if (inspector->counters[i] < 0 ||
            read(inspector->counters[i], &count, sizeof(count)) != sizeof(count) ||
            !count.running_ns || !count.value)
            continue;

        struct counter counter = {counted[i].name,
                                  (double)count.value * count.enabled_ns / count.running_ns,
                                  count.running_ns < count.enabled_ns};
        g_array_append_val(counters, counter);
    }
    return counters;
}
