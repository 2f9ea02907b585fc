/* Sizes the maps, chooses the programs and loads them. */
#include "capture/kernel.h"

#include "capture/link_tracefs.h"
#include "capture/mpi_signatures.h"
#include "procs/proc.h"

#include <errno.h>
#include <inspecting.skel.h>
#include <peak.skel.h>
#include <unistd.h>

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

    object->rodata->may_sleep = features__has_sleeping_programs();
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

static void configure_mpi(struct peak_bpf *object, bool wanted, uint32_t rows)
{
    uint32_t few = MAX(rows / 20, 16);

    object->rodata->with_mpi = wanted;
    if (!wanted)
        return;
    bpf_map__set_max_entries(object->maps.mpi_signatures, mpi_signatures__count());
    bpf_map__set_max_entries(object->maps.mpi_processes, 2 * few);
    bpf_map__set_max_entries(object->maps.mpi_callers, few);
    bpf_map__set_max_entries(object->maps.mpi_regions, 4 * few);
    bpf_map__set_max_entries(object->maps.mpi_requests, rows);
    bpf_map__set_max_entries(object->maps.mpi_entries, 2 * rows);
    bpf_map__set_max_entries(object->maps.mpi_pairs, rows);
    /* One for each row, and one for each thread's pairs: it cannot fill up. */
    bpf_map__set_max_entries(object->maps.mpi_overflow, rows + few);
}

static void configure_trace(struct peak_bpf *object, bool wanted)
{
    object->rodata->with_trace = wanted;
    if (!wanted)
        bpf_map__set_max_entries(object->maps.trace_ring, getpagesize());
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
    configure_trace(object, options->with_trace);
    configure_mpi(object, options->with_mpi, options->rows);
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
