#include "capture/calibrate.h"

#include "base/clock.h"
#include "base/order.h"
#include "capture/links.h"
#include "capture/sampler.h"
#include "capture/sizes.h"
#include "capture/specimens.h"
#include "procs/proc.h"
#include "profile/amount.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUNDS 9
#define CALLS_PER_ROUND 40
/* It can be measured only once, so a disturbance must not count in full. */
#define LONGEST_TRAMPOLINE_NS (60 * MICROSECOND)
#define TICKS 9
#define TICK_PERIOD_NS (300 * MICROSECOND)
#define TICK_PATIENCE_NS (50 * MILLISECOND)

/* Each has the probe whose number is FIRST_PROBE plus its own. */
enum specimen {
    COUNTED,
    RETURNING,
    EMULATED,
    STEPPED,
    SIZED,
    CHANGING,
    SPECIMENS,
};

#define FIRST_PROBE (MAX_PROBES - SPECIMENS - 1)

/* A call of specimen_sized reads two windows, and is charged for one read more. */
#define SPECIMEN_READS 3

static void call_sized(void)
{
    const int size = 1;

    specimen_sized("N", "N", &size, &size, &size);
}

static void call_changing(void)
{
    static unsigned calls;
    const int size = 1 + (int)(calls++ % 2);

    specimen_changing("N", "N", &size, &size, &size);
}

static const struct {
    const void *code;
    void (*call)(void);
    uint32_t flags;
    bool has_sizes;
} specimens[SPECIMENS] = {
    [COUNTED] = {specimen_counted, specimen_counted, 0, false},
    [RETURNING] = {specimen_returning, specimen_returning, PROBE_HAS_RETURNS, false},
    [EMULATED] = {specimen_emulated, specimen_emulated, PROBE_URETPROBE, false},
    [STEPPED] = {specimen_stepped, specimen_stepped, PROBE_URETPROBE, false},
    [SIZED] = {specimen_sized, call_sized, PROBE_URETPROBE, true},
    [CHANGING] = {specimen_changing, call_changing, PROBE_URETPROBE, true},
};

struct measure {
    uint64_t call_ns;   /* as the caller sees it */
    uint64_t inside_ns; /* as the probes see it */
};

static uint64_t median(uint64_t *numbers, size_t count)
{
    qsort(numbers, count, sizeof(*numbers), order__by_uint64);
    return numbers[count / 2];
}

static void place(struct kernel *kernel, GArray *placements, const GArray *mappings,
                  const void *code, uint32_t number, struct probe probe)
{
    uint64_t address = (uintptr_t)code;

    bpf_map_update_elem(kernel->maps.probes, &number, &probe, BPF_ANY);
    for (unsigned i = 0; mappings && i < mappings->len; i++) {
        const struct code_mapping *mapping = &g_array_index(mappings, struct code_mapping, i);
        struct placement placement = {address - mapping->start + mapping->offset, number};

        if (address >= mapping->start && address < mapping->end)
            g_array_append_val(placements, placement);
    }
}

/* Nothing but another profiler's calibration runs this code, so the pid filter is harmless. */
static struct link *attach_specimens(struct kernel *kernel)
{
    g_autoptr(GArray) mappings = proc__code_mappings(getpid());
    g_autoptr(GArray) placements = g_array_new(FALSE, FALSE, sizeof(struct placement));
    struct group_member product;

    groups__find("dgemm_", &product);

    uint32_t recipe = sizes__recipe(kernel, signature__find(&product, 0));
    for (uint32_t i = 0; i < SPECIMENS; i++)
        place(kernel, placements, mappings, specimens[i].code, FIRST_PROBE + i,
              (struct probe){.routine = FIRST_PROBE + i,
                             .family = i,
                             .flags = specimens[i].flags,
                             .recipe = specimens[i].has_sizes ? recipe : 0});
    place(kernel, placements, mappings, specimen_return, FIRST_PROBE + SPECIMENS,
          (struct probe){.routine = FIRST_PROBE + RETURNING, .flags = PROBE_RETURN});

    int fd = open("/proc/self/exe", O_PATH | O_CLOEXEC);
    if (fd < 0)
        return NULL;

    struct link *link =
        link__attach(kernel, fd, placements, getpid(), kernel->backend == BACKEND_SESSION);
    close(fd);
    return link;
}

struct own_thread {
    uint64_t key;
    struct thread_state state;
};

static bool read_own_thread(const struct kernel *kernel, struct own_thread *own)
{
    /* So far no other thread can have got a state. */
    return !bpf_map_get_next_key(kernel->maps.threads, NULL, &own->key) &&
           !bpf_map_lookup_elem(kernel->maps.threads, &own->key, &own->state);
}

static void measure_calls(const struct kernel *kernel, struct thread_id id,
                          struct measure *measures)
{
    uint64_t call_ns[SPECIMENS][ROUNDS], inside_ns[SPECIMENS][ROUNDS], total_ns[SPECIMENS] = {0};

    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < SPECIMENS; i++) {
            __u64 key = ROW_KEY(id, FIRST_PROBE + i);
            struct row row = {0};
            uint64_t start = clock__now();

            for (int call = 0; call < CALLS_PER_ROUND; call++)
                specimens[i].call();
            call_ns[i][round] = (clock__now() - start) / CALLS_PER_ROUND;
            bpf_map_lookup_elem(kernel->maps.rows, &key, &row);
            inside_ns[i][round] = (row.total_ns - total_ns[i]) / CALLS_PER_ROUND;
            total_ns[i] = row.total_ns;
        }
    }
    for (int i = 0; i < SPECIMENS; i++)
        measures[i] = (struct measure){median(call_ns[i], ROUNDS), median(inside_ns[i], ROUNDS)};
}

static uint64_t time_first_uretprobe(void)
{
    uint64_t start = clock__now();

    specimen_emulated();
    return clock__now() - start;
}

/* A sample shows as the longest pause in a loop that only reads the clock. */
static uint64_t measure_sample(const struct kernel *kernel)
{
    int fd = sampler__open_on_self(kernel, TICK_PERIOD_NS);
    uint64_t pauses[TICKS] = {0}, last = clock__now(), deadline = last + TICK_PATIENCE_NS;

    if (fd < 0)
        return 0;
    for (int i = 0; i < TICKS && last < deadline; i++) {
        for (uint64_t end = last + TICK_PERIOD_NS, now; last < end; last = now) {
            now = clock__now();
            pauses[i] = MAX(pauses[i], now - last);
        }
    }
    close(fd);
    return median(pauses, TICKS);
}

/* The child inherits our breakpoints, and with them the uretprobe. */
static bool seccomp_is_fatal(void)
{
    int status, child = fork();

    if (!child) {
        prctl(PR_SET_DUMPABLE, 0);
        if (specimens__forbid_uretprobe_call())
            specimen_emulated();
        _exit(0);
    }
    return child < 0 || waitpid(child, &status, 0) != child || !WIFEXITED(status);
}

static void clear_map(int map)
{
    struct caller_key largest_key;

    while (!bpf_map_get_next_key(map, NULL, &largest_key))
        bpf_map_delete_elem(map, &largest_key);
}

static struct probe_costs derive_costs(const struct measure *measures)
{
    uint64_t entry_ns = measures[COUNTED].call_ns;

    return (struct probe_costs){
        .entry_ns = entry_ns,
        .step_ns = amount__less(measures[STEPPED].call_ns, measures[EMULATED].call_ns),
        .uretprobe_ns = amount__less(measures[EMULATED].call_ns, entry_ns),
        .return_ns = amount__less(measures[RETURNING].call_ns, entry_ns),
        .read_ns =
            amount__less(measures[SIZED].call_ns, measures[EMULATED].call_ns) / SPECIMEN_READS,
        .change_ns = amount__less(measures[CHANGING].call_ns, measures[SIZED].call_ns),
        .inside_uretprobe_ns = measures[EMULATED].inside_ns,
        .inside_return_ns = measures[RETURNING].inside_ns,
    };
}

bool calibrate(struct kernel *kernel, GError **error)
{
    struct control *control = kernel->control;
    struct process_state process = {0};
    struct measure measures[SPECIMENS];
    struct own_thread own;
    uint32_t pid = getpid();

    bpf_map_update_elem(kernel->maps.processes, &pid, &process, BPF_ANY);
    control->skip_grants = true;

    struct link *link = attach_specimens(kernel);
    if (!link)
        return error__fail(error, "cannot place a probe: %s; `peak-bpf doctor` says more",
                           g_strerror(errno));
    specimen_counted();

    bool works = read_own_thread(kernel, &own) && own.state.summary.in_scope;
    if (works) {
        uint64_t first_ns = time_first_uretprobe();

        measure_calls(kernel, own.state.summary.id, measures);
        control->costs = derive_costs(measures);
        control->costs.trampoline_ns =
            MIN(amount__less(first_ns, measures[EMULATED].call_ns), LONGEST_TRAMPOLINE_NS);
        control->costs.sample_ns = measure_sample(kernel);
        control->seccomp_is_fatal = kernel->backend == BACKEND_SESSION && seccomp_is_fatal();
    }
    link__detach(link);
    control->skip_grants = false;
    clear_map(kernel->maps.processes);
    clear_map(kernel->maps.threads);
    clear_map(kernel->maps.rows);
    clear_map(kernel->maps.callers);
    clear_map(kernel->maps.shapes);
    control->callers.used = control->shapes.used = 0;
    return works ||
           error__fail(error, "a trial probe on ourselves saw no call: this kernel's "
                              "uprobes, or the file system that holds peak-bpf, do not work "
                              "as expected");
}

uint64_t calibrate__call_ns(const struct kernel *kernel)
{
    const struct probe_costs *costs = &kernel->control->costs;

    return costs->entry_ns + (uint64_t)SPECIMEN_READS * costs->read_ns +
           (kernel->backend == BACKEND_SESSION ? costs->uretprobe_ns : costs->return_ns);
}
