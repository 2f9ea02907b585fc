#include "capture/kernel.h"

#include "base/clock.h"
#include "capture/link_tracefs.h"
#include "capture/mpi.h"
#include "capture/tracer.h"
#include "procs/proc.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <inspecting.skel.h>
#include <peak.skel.h>
#include <unistd.h>

#define THREAD_BATCH 32
#define MAX_KEYS 250000

static int print_if_debugging(enum libbpf_print_level level, const char *format, va_list arguments)
    G_GNUC_PRINTF(2, 0);

static int print_if_debugging(enum libbpf_print_level level, const char *format, va_list arguments)
{
    return level != LIBBPF_DEBUG && g_getenv("PEAK_BPF_DEBUG") ? vfprintf(stderr, format, arguments)
                                                               : 0;
}

static bool choose_backend(enum backend wanted, enum backend *backend, GError **error)
{
    if (!features__check_privileges(error) || !features__check_proc(error) ||
        !features__check_btf(error) || !features__check_lockdown(error) ||
        !features__check_bpf(error))
        return false;
    *backend = wanted == BACKEND_AUTO ? features__best_backend() : wanted;
    if (*backend == BACKEND_AUTO)
        return error__fail(error, "this kernel has no multi-uprobe links, and tracefs's "
                                  "uprobe_events cannot be written: run as root, on a kernel "
                                  "built with CONFIG_UPROBE_EVENTS");
    if (wanted != BACKEND_AUTO && !features__has_backend(wanted))
        return error__fail(error, "--attach %s is not available here; leave the option out",
                           backend_names[wanted]);
    return true;
}

/* Uprobes have allowed it since Linux 6.0. */
static bool programs_may_sleep(void)
{
    const struct bpf_insn return_zero[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                           {.code = BPF_JMP | BPF_EXIT}};
    LIBBPF_OPTS(bpf_prog_load_opts, options, .prog_flags = BPF_F_SLEEPABLE);
    int program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", return_zero,
                                G_N_ELEMENTS(return_zero), &options);

    return program >= 0 && !close(program);
}

static void configure_sizes(struct peak_bpf *object, uint32_t rows)
{
    struct control *control = &object->bss->control;
    struct bpf_program *hits[] = {object->progs.hit_session, object->progs.hit_multi,
                                  object->progs.hit_tracefs};

    control->callers.size = rows;
    control->shapes.size = MAX(rows / 5 * 2, 16);
    bpf_map__set_max_entries(object->maps.callers, control->callers.size);
    bpf_map__set_max_entries(object->maps.shapes, control->shapes.size);
    bpf_map__set_max_entries(object->maps.plans, MAX(rows / 10, 16));

    object->rodata->may_sleep = programs_may_sleep();
    for (size_t i = 0; object->rodata->may_sleep && i < G_N_ELEMENTS(hits); i++)
        bpf_program__set_flags(hits[i], BPF_F_SLEEPABLE);
}

static void configure(struct peak_bpf *object, enum backend backend, uint32_t rows)
{
    bool tracefs = backend == BACKEND_TRACEFS;

    bpf_program__set_autoload(object->progs.hit_session, backend == BACKEND_SESSION);
    bpf_program__set_autoload(object->progs.hit_multi, backend == BACKEND_MULTI);
    bpf_program__set_autoload(object->progs.hit_tracefs, tracefs);
    bpf_program__set_expected_attach_type(object->progs.hit_session, (int)ATTACH_UPROBE_SESSION);
    bpf_program__set_expected_attach_type(object->progs.hit_multi, (int)ATTACH_UPROBE_MULTI);

    bpf_map__set_max_entries(object->maps.rows, rows);
    bpf_map__set_max_entries(object->maps.threads, MAX(rows / 10, 2));
    bpf_map__set_max_entries(object->maps.processes, MAX(rows / 4, 4));
    bpf_map__set_max_entries(object->maps.grants, MAX(rows / 4, 4));
    bpf_map__set_max_entries(object->maps.standings, MAX(rows / 4, 4));
    bpf_map__set_max_entries(object->maps.cookies, tracefs ? MAX_PROBES / 2 : 1);

    object->rodata->has_user_registers =
        libbpf_probe_bpf_helper(BPF_PROG_TYPE_PERF_EVENT, BPF_FUNC_task_pt_regs, NULL) == 1;
    object->bss->control.pid_namespace = proc__pid_namespace();
}

static void take_descriptors(struct kernel *kernel)
{
    struct peak_bpf *object = kernel->object;

    kernel->control = &object->bss->control;
    kernel->session_program = bpf_program__fd(object->progs.hit_session);
    kernel->tick_program = bpf_program__fd(object->progs.on_tick);
#define TAKE(name) kernel->maps.name = bpf_map__fd(object->maps.name)
    TAKE(kill_switch);
    TAKE(probes);
    TAKE(cookies);
    TAKE(processes);
    TAKE(grants);
    TAKE(standings);
    TAKE(known_files);
    TAKE(static_programs);
    TAKE(cuts);
    TAKE(threads);
    TAKE(rows);
    TAKE(callers);
    TAKE(shapes);
    TAKE(recipes);
    TAKE(plans);
    TAKE(companions);
    TAKE(events);
    TAKE(samples);
#undef TAKE
}

static void configure_node(struct peak_bpf *object)
{
    struct bpf_map *map;

    bpf_map__set_max_entries(object->maps.known_files, MAX_KNOWN_FILES);
    if (!features__has_growing_maps())
        return;
    bpf_object__for_each_map(map, object->obj) if (bpf_map__type(map) == BPF_MAP_TYPE_HASH)
        bpf_map__set_map_flags(map, bpf_map__map_flags(map) | BPF_F_NO_PREALLOC);
}

/* NULL sets errno, here and in the other functions that load. */
static struct peak_bpf *keep_unless(int failure, struct peak_bpf *object)
{
    if (!failure)
        return object;
    peak_bpf__destroy(object);
    errno = -failure;
    return NULL;
}

/* It has the same maps, programs and variables, so one skeleton fits both. */
static struct peak_bpf *open_with_inspection(void)
{
    struct peak_bpf *object = calloc(1, sizeof(*object));
    int result = object ? peak_bpf__create_skeleton(object) : -ENOMEM;

    if (!result) {
        object->skeleton->data = inspecting_bpf__elf_bytes(&object->skeleton->data_sz);
        result = bpf_object__open_skeleton(object->skeleton, NULL);
    }
    return keep_unless(result, object);
}

static struct peak_bpf *load_object(const struct kernel_options *options, enum backend backend,
                                    bool may_inspect)
{
    struct peak_bpf *object = may_inspect ? open_with_inspection() : peak_bpf__open();

    if (!object)
        return NULL;
    configure(object, backend, options->rows);
    configure_sizes(object, options->rows);
    tracer__configure(object, options->with_trace);
    mpi__configure(object, options->with_mpi, options->rows);
    bpf_program__set_autoload(object->progs.on_remap,
                              options->whole_node && backend == BACKEND_SESSION);
    if (options->whole_node)
        configure_node(object);
    return keep_unless(peak_bpf__load(object), object);
}

struct kernel *kernel__load(const struct kernel_options *options, GError **error)
{
    enum backend backend;

    libbpf_set_print(print_if_debugging);
    if (!choose_backend(options->backend, &backend, error))
        return NULL;
    if (backend == BACKEND_TRACEFS)
        link_tracefs__sweep();

    bool may_inspect = options->whole_node && backend == BACKEND_SESSION;
    struct peak_bpf *object = load_object(options, backend, may_inspect);
    if (!object && may_inspect)
        object = load_object(options, backend, false);
    if (!object) {
        error__fail(error,
                    "cannot load the BPF programs: %s; PEAK_BPF_DEBUG=1 shows the kernel's log",
                    g_strerror(errno));
        return NULL;
    }

    struct kernel *kernel = g_new0(struct kernel, 1);
    kernel->backend = backend;
    kernel->object = object;
    take_descriptors(kernel);
    return kernel;
}

void kernel__free(struct kernel *kernel)
{
    if (!kernel)
        return;
    peak_bpf__destroy(kernel->annex);
    peak_bpf__destroy(kernel->object);
    g_free(kernel);
}

/* A second copy of the object, with the first one's maps and one program of its own. */
static struct peak_bpf *load_annex(const struct peak_bpf *object)
{
    struct peak_bpf *annex = peak_bpf__open();
    struct bpf_program *program;
    struct bpf_map *map, *shared = NULL;
    int result = 0;

    if (!annex)
        return NULL;
    bpf_object__for_each_program(program, annex->obj)
        bpf_program__set_autoload(program, program == annex->progs.hit_multi);
    bpf_program__set_expected_attach_type(annex->progs.hit_multi, (int)ATTACH_UPROBE_MULTI);
    bpf_program__set_flags(annex->progs.hit_multi, bpf_program__flags(object->progs.hit_session));
    for (map = NULL; !result && (map = bpf_object__next_map(annex->obj, map));) {
        shared = bpf_object__next_map(object->obj, shared);
        result = bpf_map__reuse_fd(map, bpf_map__fd(shared));
    }
    return keep_unless(result ?: peak_bpf__load(annex), annex);
}

int kernel__entry_program(struct kernel *kernel)
{
    if (kernel->backend == BACKEND_TRACEFS)
        return bpf_program__fd(kernel->object->progs.hit_tracefs);
    if (kernel->backend == BACKEND_MULTI)
        return bpf_program__fd(kernel->object->progs.hit_multi);
    if (!kernel->annex && !(kernel->annex = load_annex(kernel->object)))
        return -errno;
    return bpf_program__fd(kernel->annex->progs.hit_multi);
}

bool kernel__follow_processes(struct kernel *kernel, GError **error)
{
    struct peak_bpf *object = kernel->object;

    if ((object->links.on_exit = bpf_program__attach(object->progs.on_exit)) &&
        (object->links.on_exec = bpf_program__attach(object->progs.on_exec)) &&
        (object->links.on_fork = bpf_program__attach(object->progs.on_fork)))
        return true;
    return error__fail(error, "cannot attach to the scheduler's tracepoints: %s",
                       g_strerror(errno));
}

bool kernel__follow_cgroups(struct kernel *kernel, GError **error)
{
    struct peak_bpf *object = kernel->object;

    return (object->links.on_move = bpf_program__attach(object->progs.on_move)) ||
           error__fail(error, "cannot attach to the tracepoint of cgroups: %s", g_strerror(errno));
}

bool kernel__guard_grants(struct kernel *kernel)
{
    struct peak_bpf *object = kernel->object;

    return (object->links.on_remap = bpf_program__attach(object->progs.on_remap));
}

void kernel__renew_grants(struct kernel *kernel)
{
    __atomic_add_fetch(&kernel->control->grants_version, 1, __ATOMIC_SEQ_CST);
}

struct kill_switch kernel__read_switch(const struct kernel *kernel)
{
    struct kill_switch value = {0};
    uint32_t zero = 0;

    bpf_map_lookup_elem(kernel->maps.kill_switch, &zero, &value);
    return value;
}

void kernel__set_switch(struct kernel *kernel, enum switch_state state)
{
    struct kill_switch value = {.state = state, .time_ns = clock__now()};
    uint32_t zero = 0;

    bpf_map_update_elem(kernel->maps.kill_switch, &zero, &value, BPF_ANY);
}

void kernel__set_cut(struct kernel *kernel, uint32_t routine, uint16_t times, uint64_t time_ns)
{
    uint64_t key = CUT_KEY(routine, times);

    bpf_map_update_elem(kernel->maps.cuts, &key, &time_ns, BPF_ANY);
}

void kernel__forget_cuts(struct kernel *kernel, uint32_t first_routine, uint32_t last_routine)
{
    g_autoptr(GArray) keys = kernel__keys(kernel->maps.cuts, sizeof(uint64_t));

    for (const uint64_t *key = (void *)keys->data; key < (uint64_t *)(void *)keys->data + keys->len;
         key++)
        if (*key >= CUT_KEY(first_routine, 0) && *key < CUT_KEY(last_routine + 1, 0))
            bpf_map_delete_elem(kernel->maps.cuts, key);
}

GArray *kernel__keys(int map, size_t key_size)
{
    GArray *keys = g_array_new(FALSE, FALSE, key_size);
    g_autofree void *key = g_malloc(key_size);

    /* A key that is deleted meanwhile sends the walk back to the start, so it could go on for ever.
     */
    for (void *from = NULL; keys->len < MAX_KEYS && !bpf_map_get_next_key(map, from, key);
         from = key)
        g_array_append_vals(keys, key, 1);
    return keys;
}

uint64_t kernel__cut(const struct kernel *kernel, uint32_t routine, uint16_t times)
{
    uint64_t key = CUT_KEY(routine, times), time_ns = 0;

    bpf_map_lookup_elem(kernel->maps.cuts, &key, &time_ns);
    return time_ns;
}

void kernel__each_thread(const struct kernel *kernel,
                         void (*visit)(void *context, struct thread_state *thread), void *context)
{
    g_autofree struct thread_state *threads = g_new(struct thread_state, THREAD_BATCH);
    uint64_t keys[THREAD_BATCH], position;
    int result = 0;

    for (void *from = NULL; !result; from = &position) {
        uint32_t count = THREAD_BATCH;

        result = bpf_map_lookup_batch(kernel->maps.threads, from, &position, keys, threads, &count,
                                      NULL);
        for (uint32_t i = 0; (!result || result == -ENOENT) && i < count; i++)
            visit(context, &threads[i]);
    }
}
