/* peak-bpf top */
#include "cli/commands.h"

#include "base/clock.h"
#include "cli/watch.h"
#include "top/top.h"

#include <signal.h>

#define DEFAULT_INTERVAL_S 2

enum ending {
    ENDING_FAILED,
    ENDING_QUIT,
    ENDING_SIGNAL,
    ENDING_OVER,
};

static struct snapshot *take_snapshot(struct session *session)
{
    struct snapshot *snapshot = capture__snapshot(session->capture);
    struct run *run = snapshot->profile->runs->pdata[0];

    run->costs.loader_cpu_ns = clock__read(CLOCK_PROCESS_CPUTIME_ID);
    for (guint i = 0; i < run->notes->len; i++)
        error__print("%s", (char *)run->notes->pdata[i]);
    return snapshot;
}

static void release_terminal(void *top, bool stopped)
{
    top__release(top, stopped);
}

/* While the view is busy no snapshot is taken, and the interval grows. */
static enum ending show_to_the_end(struct session *session, struct top *top)
{
    uint64_t interval_ns = (session->options->interval_s ?: DEFAULT_INTERVAL_S) * SECOND;
    uint64_t due_ns = clock__now();
    struct signalfd_siginfo signal;

    session->input = top__fd(top);
    session->on_stop = release_terminal;
    session->stop_context = top;
    do {
        uint64_t now = clock__now();

        if (now >= due_ns && top__is_ready(top)) {
            top__show(top, take_snapshot(session));
            due_ns = (now - due_ns < interval_ns / 2 ? due_ns : now) + interval_ns;
        }
        session->wake_ns = top__is_ready(top) ? due_ns : UINT64_MAX;
        if (session__wait(session, &signal) && signal.ssi_signo != SIGCHLD)
            return ENDING_SIGNAL;
        if (!top__work(top))
            return ENDING_QUIT;
    } while (!watch__is_over(session));
    return ENDING_OVER;
}

static bool run_view(struct session *session, struct top *top, GError **error)
{
    enum ending ending =
        watch__start(session, error) ? show_to_the_end(session, top) : ENDING_FAILED;
    struct snapshot *last = ending >= ENDING_SIGNAL ? take_snapshot(session) : NULL;

    /* The probes go before any wait for the terminal. */
    capture__free(g_steal_pointer(&session->capture));
    pulse__stop(g_steal_pointer(&session->pulse));
    if (ending == ENDING_FAILED) {
        top__finish(top, NULL, -1, NULL);
        return false;
    }
    session__warn_of_missing_targets(session);
    return top__finish(top, last, ending == ENDING_SIGNAL ? -1 : session->signals, error);
}

int command__top(const struct options *options, const struct invoker *invoker, GError **error)
{
    enum view usual = options->whole_node ? VIEW_JOB : VIEW_ROUTINE;
    enum view view = options->view < 0 ? usual : (enum view)options->view;
    struct session session;
    struct top *top = session__init(&session, options, invoker, error)
                          ? top__start(view, options->sort, error)
                          : NULL;
    bool done = top && run_view(&session, top, error);

    session__clear(&session);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
