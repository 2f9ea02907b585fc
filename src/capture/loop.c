/* The work of a capture that is under way: news, arming, vetting and chores. */
#include "capture/capture_private.h"

#include "base/clock.h"
#include "capture/callers.h"
#include "capture/mpi.h"
#include "capture/vet.h"

#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define TICK_NS (250 * MILLISECOND)
#define IDLE_TICK_NS SECOND
#define TICKS_PER_CHORES 4
#define SOURCES 5

static void warn_of_outsiders(struct capture *capture, int pid)
{
    if (capture->warned || capture->options.overhead_percent || capture->options.cost_limit_s)
        return;
    capture->warned = true;
    error__print(
        "warning: process %d is outside the scope, but calls a probed library and is being "
        "slowed; without --exact, the cost to it would be limited too",
        pid);
}

static void on_event(void *context, const struct event *event)
{
    struct capture *capture = context;
    struct target_routine *routine;

    switch (event->kind) {
    case EVENT_THREAD_END:
    case EVENT_EXEC:
    case EVENT_EXIT:
        /* Its last samples need the mappings and the record that are about to go. */
        attributor__drain(capture->attributor, event->time_ns);
        tracer__drain(capture->tracer);
        /* fall through */
    case EVENT_FORK:
        scope__on_event(capture->scope, event);
        if (capture->run->costs.outside_ns >= OUTSIDE_WARNING_NS)
            warn_of_outsiders(capture, event->pid);
        break;
    case EVENT_UNVETTED:
        scope__recheck_now(capture->scope, event->pid);
        break;
    case EVENT_OUTSIDER:
        warn_of_outsiders(capture, event->pid);
        break;
    case EVENT_NEED_LANDING:
        routine = catalog__routine(capture->catalog, event->routine);
        if (routine)
            probes__want_landing(capture->scope->probes, routine, event->pid, event->address);
        break;
    default:
        break;
    }
    if (event->kind == EVENT_EXEC)
        mpi__on_exec(capture->scope->collector.mpi, scope__find(capture->scope, event->pid),
                     event->process.execs);
    if (capture->budget)
        budget__on_event(capture->budget, event);
}

static bool on_change(void *context, const struct change *change)
{
    struct scope *scope = ((struct capture *)context)->scope;

    scope__on_change(scope, change);
    /* A JIT compiler can map code thousands of times a second. */
    return scope__find(scope, change->pid) &&
           (change->kind != CHANGE_MAPPED || proc__is_file(&change->mapping));
}

bool capture__read_feed(struct capture *capture)
{
    uint64_t lost_events = capture->kernel->control->lost_events;

    if (lost_events != capture->noticed_losses)
        capture->scope->lost_events_ns = clock__now();
    capture->noticed_losses = lost_events;

    bool more = feed__read(capture->feed, &(struct feed_reader){on_event, on_change, capture,
                                                                !capture__processes(capture)});

    if (capture->budget)
        budget__settle(capture->budget);
    return more;
}

static void on_arrived(void *scope, int pid)
{
    scope__recheck(scope, pid);
}

static void on_held(void *scope, int pid, uint64_t since_ns)
{
    vet__held(scope, pid, since_ns);
}

/* Finding return instructions takes long, and is not worth letting a process give up on us for. */
static bool must_arm_first(const struct capture *capture)
{
    const struct probes *probes = capture->scope->probes;

    if (capture->options.gate && gate__is_overdue(capture->options.gate))
        return probes__entries_pending(probes);
    return probes__pending(probes);
}

/* One step towards having every process armed and vetted. Returns whether more are needed. */
static bool advance(struct capture *capture)
{
    struct scope *scope = capture->scope;
    bool more = false;

    for (int round = 0; round < 2 && (!round || g_hash_table_size(scope->changed)); round++) {
        more = capture__read_feed(capture);
        if (must_arm_first(capture)) {
            probes__step(scope->probes);
            return true;
        }
        vet__round(scope, needs_grants(capture), !budget__is_stopped(capture->budget));
    }
    if (must_arm_first(capture))
        return true;
    if (!probes__pending(scope->probes))
        budget__on_armed(capture->budget);
    if (capture->options.gate)
        gate__release(capture->options.gate, on_held, scope);
    return more || probes__pending(scope->probes) || g_hash_table_size(scope->changed);
}

void capture__start(struct capture *capture)
{
    /* A busy scope may never be at rest, so only the probes are waited for. The last round, with
     * none pending, is the one that vets. */
    for (bool was_pending = true; was_pending || probes__pending(capture->scope->probes);) {
        was_pending = probes__pending(capture->scope->probes);
        advance(capture);
    }
    capture->kernel->control->sample_timed_calls |= capture->options.returns == RETURNS_NONE;
    budget__start(capture->budget);
    capture->kernel->control->start_ns = clock__now();
    outages__start(capture->scope->outages, capture->kernel->control->start_ns);
    sampler__run(capture->sampler, true);
    capture->run->started = time(NULL);
    capture->next_tick_ns = clock__now() + TICK_NS;
}

int capture__fd(const struct capture *capture)
{
    return capture->epoll;
}

static void do_chores(struct capture *capture)
{
    uint64_t lost_events = capture->kernel->control->lost_events;

    probes__check_files(capture->scope->probes);
    if (capture->keep_files_ns)
        probes__retire_idle(capture->scope->probes, capture->keep_files_ns);
    catalog__trim(capture->catalog);
    scope__recheck_postponed(capture->scope);
    if (lost_events != capture->mended_losses || scope__has_doubts(capture->scope))
        scope__resynchronize(capture->scope);
    capture->mended_losses = lost_events;
}

/* Also takes the edge that a filling ring of samples gives. */
static void attend_to_descriptors(struct capture *capture)
{
    struct epoll_event ready[SOURCES];
    struct signalfd_siginfo lease_break;

    for (int i = epoll_wait(capture->epoll, ready, SOURCES, 0); i-- > 0;) {
        if (ready[i].data.fd == capture->lease_breaks &&
            read(capture->lease_breaks, &lease_break, sizeof(lease_break)) > 0)
            probes__check_files(capture->scope->probes);
        else if (capture->options.gate && ready[i].data.fd == gate__fd(capture->options.gate))
            gate__admit(capture->options.gate, on_arrived, capture->scope);
    }
}

static bool is_idle(const struct capture *capture)
{
    return capture->scope->node && probes__are_idle(capture->scope->probes);
}

int capture__work(struct capture *capture)
{
    attend_to_descriptors(capture);
    if (clock__now() >= capture->next_tick_ns) {
        capture->next_tick_ns = clock__now() + (is_idle(capture) ? IDLE_TICK_NS : TICK_NS);
        budget__tick(capture->budget);
        probes__tidy(capture->scope->probes);
        probes__release_writers(capture->scope->probes);
        if (!capture->slicer)
            callers__look_ahead(capture->scope->collector.callers);
        if (++capture->ticks % TICKS_PER_CHORES == 0)
            do_chores(capture);
    }

    bool more = advance(capture);
    if (!probes__pending(capture->scope->probes))
        attributor__drain(capture->attributor, UINT64_MAX);
    more |= tracer__read_some(capture->tracer);
    sampler__idle(capture->sampler, is_idle(capture));
    sampler__adapt(capture->sampler, attributor__samples(capture->attributor));
    if (!more && capture->slicer && clock__now() >= slicer__due_ns(capture->slicer))
        slicer__read(capture->slicer);

    uint64_t now = clock__now(), due_ns = MIN(capture->next_tick_ns, feed__due_ns(capture->feed));
    if (capture->slicer)
        due_ns = MIN(due_ns, slicer__due_ns(capture->slicer));
    return more || now >= due_ns ? 0 : (due_ns - now) / MILLISECOND + 1;
}
