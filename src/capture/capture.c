#include "capture/capture_private.h"

#include "base/clock.h"
#include "capture/calibrate.h"
#include "capture/callers.h"
#include "capture/ending.h"
#include "capture/identity.h"
#include "capture/mpi.h"
#include "capture/policy.h"
#include "capture/vet.h"

#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define NAMES_WAIT_NS (2 * SECOND)

static void listen_to(const struct capture *capture, int fd, uint32_t flags)
{
    struct epoll_event wanted = {.events = EPOLLIN | flags, .data.fd = fd};

    epoll_ctl(capture->epoll, EPOLL_CTL_ADD, fd, &wanted);
}

static bool load(struct capture *capture, GError **error)
{
    const struct capture_options *options = &capture->options;
    struct kernel *kernel = capture->kernel =
        kernel__load(&(struct kernel_options){options->backend, options->table_rows,
                                              targets__may_select_mpi(options->targets),
                                              options->whole_node, options->trace_mib},
                     error);

    if (!kernel)
        return false;
    if (options->returns == RETURNS_URETPROBE && kernel->backend != BACKEND_SESSION)
        return error__fail(error, "--returns uretprobe needs uprobe sessions, without which other "
                                  "processes would get uretprobes too; use --returns auto");
    if (!calibrate(kernel, error))
        return false;
    kernel__set_switch(kernel, SWITCH_PAUSED);
    kernel->control->start_ns = clock__now();
    kernel->control->skip_grants = options->returns == RETURNS_URETPROBE;
    return kernel__follow_processes(kernel, error);
}

static void on_record(void *context, const struct tracked *process, const struct process *record)
{
    struct capture *capture = context;

    live__on_record(capture->live, process);
    if (capture->slicer)
        slicer__on_record(capture->slicer, record);
}

static void on_open(void *context, const struct file *file)
{
    const struct capture *capture = context;

    if (capture->options.whole_node)
        vet__add_file(capture->kernel, file);
}

static void on_close(void *context, const struct file *file)
{
    const struct capture *capture = context;

    if (capture->options.whole_node)
        vet__remove_file(capture->kernel, file);
}

static void on_drop(void *context, const struct file *file)
{
    const struct capture *capture = context;
    const struct target_routine *first = file->routines->pdata[0],
                                *last = file->routines->pdata[file->routines->len - 1];

    kernel__forget_cuts(capture->kernel, first->number, last->number);
    attributor__forget(capture->attributor);
}

static bool add_tracer(struct capture *capture, GError **error)
{
    capture->tracer = tracer__new(capture->scope, capture->options.trace_mib, error);
    capture->scope->collector.tracer = capture->tracer;
    if (capture->tracer)
        listen_to(capture, tracer__fd(capture->tracer), EPOLLET);
    return capture->tracer;
}

/* Returns whether the news may wait. A trace's records cannot wait for that of their process. */
static bool prepare_for_batches(struct capture *capture)
{
    return capture->options.whole_node &&
           (!needs_grants(capture) || kernel__guard_grants(capture->kernel)) &&
           !capture->options.trace_mib;
}

static bool assemble(struct capture *capture, GError **error)
{
    const struct capture_options *options = &capture->options;
    double overhead = options->overhead_percent / 100;

    capture->catalog =
        catalog__new(options->targets, capture->run,
                     &(struct catalog_listener){on_open, on_close, on_drop, capture});
    struct collector collector = {capture->kernel, capture->catalog,       capture->profile,
                                  capture->run,    .on_record = on_record, .context = capture};
    capture->scope = scope__new(&collector, options->returns);
    capture->live = live__new(capture->scope);
    capture->slicer = slicer__new(capture->scope);
    if (!(capture->feed = feed__new(capture->kernel, prepare_for_batches(capture), error)) ||
        !(capture->attributor = attributor__new(capture->scope, error)) ||
        !(capture->sampler = sampler__new(
              capture->kernel, (overhead ?: DEFAULT_OVERHEAD_PERCENT / 100) * SAMPLE_SHARE, error)))
        return false;
    capture->budget =
        budget__new(capture->scope, capture->sampler, overhead * PROBE_SHARE,
                    options->cost_limit_s ? MAX(options->cost_limit_s * SECOND, 1) : 0);

    listen_to(capture, feed__fd(capture->feed), 0);
    listen_to(capture, capture->kernel->maps.samples, EPOLLET);
    listen_to(capture, capture->lease_breaks, 0);
    if (options->gate)
        listen_to(capture, gate__fd(options->gate), 0);
    return !options->trace_mib || add_tracer(capture, error);
}

static void describe_run(struct capture *capture)
{
    struct run *run = capture->run;

    run->host = g_strdup(g_get_host_name());
    run->targets = targets__describe(capture->options.targets);
    run->backend = g_strdup(backend_names[capture->kernel->backend]);
    run->overhead_limit = capture->options.overhead_percent;
    run->cost_limit_s = capture->options.cost_limit_s;
    run->call_cost_ns = calibrate__call_ns(capture->kernel);
}

struct capture *capture__new(const struct capture_options *options, GError **error)
{
    struct capture *capture = g_new0(struct capture, 1);
    sigset_t lease_signal;

    capture->options = *options;
    capture->profile = profile__new();
    capture->run = profile__add_run(capture->profile);
    capture->epoll = epoll_create1(EPOLL_CLOEXEC);
    sigemptyset(&lease_signal);
    sigaddset(&lease_signal, SIGIO);
    pthread_sigmask(SIG_BLOCK, &lease_signal, NULL);
    capture->lease_breaks = signalfd(-1, &lease_signal, SFD_CLOEXEC | SFD_NONBLOCK);
    capture->priority = priority__raise();
    if (!load(capture, error) || !assemble(capture, error)) {
        capture__free(capture);
        return NULL;
    }
    describe_run(capture);
    return capture;
}

void capture__free(struct capture *capture)
{
    if (!capture)
        return;
    budget__free(capture->budget);
    sampler__free(capture->sampler);
    attributor__free(capture->attributor);
    feed__free(capture->feed);
    live__free(capture->live);
    slicer__free(capture->slicer);
    scope__free(capture->scope);
    tracer__free(capture->tracer);
    links__wait();
    catalog__free(capture->catalog);
    kernel__free(capture->kernel);
    g_clear_pointer(&capture->profile, profile__free);
    priority__restore(&capture->priority);
    close(capture->lease_breaks);
    close(capture->epoll);
    g_free(capture);
}

bool capture__add_process(struct capture *capture, int pid, GError **error)
{
    return scope__add_tree(capture->scope, pid, error);
}

void capture__add_command(struct capture *capture, int pid)
{
    scope__add_command(capture->scope, pid);
}

bool capture__add_node(struct capture *capture, const struct node_scope *node, GError **error)
{
    capture->keep_files_ns = node->keep_files_ns;
    return scope__add_node(capture->scope, node, error);
}

void capture__expect(struct capture *capture, int fd, const char *path, bool only_static)
{
    struct file *file = catalog__opened_file(capture->catalog, fd, path, "/");

    if (!only_static || file->traits.is_static)
        vet__expect(capture->scope, file, needs_grants(capture)); /* and keep it in use */
    else
        file__release(file);
}

void capture__suspend(struct capture *capture, bool suspended)
{
    budget__suspend(capture->budget, suspended);
}

unsigned capture__processes(const struct capture *capture)
{
    return g_hash_table_size(capture->scope->processes);
}

unsigned capture__routines(const struct capture *capture)
{
    return catalog__found(capture->catalog);
}

void capture__add_delay(struct capture *capture, uint64_t ns)
{
    capture->delay_ns += ns;
}

struct run *capture__run(const struct capture *capture)
{
    return capture->run;
}

struct snapshot *capture__snapshot(struct capture *capture)
{
    const struct control *control = capture->kernel->control;

    g_clear_pointer(&capture->slicer, slicer__free);
    capture__read_feed(capture);
    attributor__drain(capture->attributor, UINT64_MAX);
    capture->run->sample_ns = sampler__longest_period_ns(capture->sampler);
    capture->run->costs.loader_cpu_ns = clock__read(CLOCK_PROCESS_CPUTIME_ID);

    struct snapshot *snapshot = live__snapshot(capture->live);
    snapshot->health = (struct health){
        .processes = capture__processes(capture),
        .lost_events = control->lost_events,
        .lost_processes = control->lost_processes,
        .outside_ns = capture->run->costs.outside_ns,
    };
    snapshot->health.unprobed_files =
        capture->scope->unreadable_files + catalog__refused(capture->catalog);
    probes__add_health(capture->scope->probes, &snapshot->health);
    budget__add_health(capture->budget, &snapshot->health);
    return snapshot;
}

static int by_pid(const void *left, const void *right)
{
    return (*(struct process *const *)left)->pid - (*(struct process *const *)right)->pid;
}

struct profile *capture__finish(struct capture *capture, unsigned *routines)
{
    struct scope *scope = capture->scope;
    struct run *run = capture->run;

    capture__read_feed(capture);
    budget__finish(capture->budget);

    g_autoptr(GHashTable) left_calls = ending__find_left_calls(scope);
    uint64_t end_ns = clock__now();
    kernel__set_switch(capture->kernel, SWITCH_ENDED);
    sampler__run(capture->sampler, false);
    g_clear_pointer(&capture->budget, budget__free);
    probes__add_fixed_costs(scope->probes, &run->costs);
    probes__pause(scope->probes, true);
    if (capture->options.gate)
        gate__shut(capture->options.gate);
    links__wait();
    run->costs.leave_ns = clock__now() - end_ns;
    priority__restore(&capture->priority);

    capture__read_feed(capture);
    attributor__drain(capture->attributor, UINT64_MAX);
    tracer__drain(capture->tracer);
    ending__collect(scope, left_calls, end_ns);
    tracer__finish(capture->tracer);
    if (capture->slicer)
        slicer__finish(capture->slicer, end_ns);
    identity__name_users(capture->profile, clock__now() + NAMES_WAIT_NS);
    callers__resolve(scope->collector.callers, capture->profile, true);
    g_ptr_array_sort(capture->profile->processes, by_pid);
    run->wall_ns = end_ns - capture->kernel->control->start_ns;
    run->sample_ns = sampler__longest_period_ns(capture->sampler);
    run->costs.delay_ns += capture->delay_ns;
    *routines = capture__routines(capture);
    run->costs.loader_cpu_ns = clock__read(CLOCK_PROCESS_CPUTIME_ID);

    struct profile *profile = g_steal_pointer(&capture->profile);
    capture__free(capture);
    return profile;
}
