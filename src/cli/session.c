#include "cli/session.h"

#include "base/clock.h"
#include "capture/tracer.h"
#include "cli/delivery.h"

#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

bool session__init(struct session *session, const struct options *options,
                   const struct invoker *invoker, GError **error)
{
    *session = (struct session){
        .options = options,
        .invoker = invoker,
        .settings = {.returns = options->returns,
                     .backend = options->backend,
                     .table_rows = options->table_rows,
                     .trace_mib = options->trace_mib
                                      ?: options->trace ? DEFAULT_TRACE_MIB
                                                        : 0,
                     .whole_node = options->whole_node},
        .signals = -1,
        .deadline_ns = UINT64_MAX,
        .wake_ns = UINT64_MAX,
        .input = -1,
    };
    return options__limits(options, invoker__environment(invoker), &session->settings, error) &&
           (session->settings.targets = options__targets(options, invoker, error)) &&
           delivery__check(options, invoker, error);
}

void session__clear(struct session *session)
{
    capture__free(session->capture);
    pulse__stop(session->pulse);
    gate__free(session->settings.gate);
    g_clear_pointer(&session->settings.targets, targets__free);
    if (session->signals >= 0)
        close(session->signals);
}

static int take_over_signals(void)
{
    static const int taken[] = {SIGINT,  SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD,
                                SIGTSTP, SIGTTIN, SIGTTOU, SIGXCPU, SIGPWR,  SIGPROF, SIGVTALRM};
    struct sigaction hangup;
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(taken); i++)
        sigaddset(&set, taken[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&set, number);
    if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN) /* as under nohup */
        sigaddset(&set, SIGHUP);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* Every file that the scope maps is kept open. */
static void allow_many_files(void)
{
    struct rlimit files;

    if (!getrlimit(RLIMIT_NOFILE, &files)) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

bool session__open(struct session *session, GError **error)
{
    session->signals = take_over_signals();
    allow_many_files();
    session->capture = capture__new(&session->settings, error);
    if (session->capture)
        session->pulse = pulse__start(session->settings.gate);
    return session->capture;
}

void session__start(struct session *session, const char *subject)
{
    capture__run(session->capture)->subject = g_strdup(subject);
    capture__start(session->capture);
    if (session->options->duration_s)
        session->deadline_ns = clock__now() + session->options->duration_s * SECOND;
}

static void set_suspended(struct session *session, bool suspended)
{
    if (!session->capture)
        return;
    capture__suspend(session->capture, suspended);
    pulse__stop(session->pulse);
    session->pulse = suspended ? NULL : pulse__start(session->settings.gate);
}

/* The signal is made pending again first, so that a SIGCONT during the detaching cancels it. */
static void stop_detached(struct session *session, int number)
{
    sigset_t set;

    kill(getpid(), number);
    set_suspended(session, true);
    if (session->on_stop)
        session->on_stop(session->stop_context, true);
    sigpending(&set);

    /* The kernel drops these signals in a process group that no shell controls. With a command we
     * do as it does; by ourselves we stop in any case. */
    if (!session->options->runs_command && sigismember(&set, number))
        kill(getpid(), SIGSTOP);
    sigemptyset(&set);
    sigaddset(&set, number);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    if (session->on_stop)
        session->on_stop(session->stop_context, false);
    set_suspended(session, false);
}

bool session__wait(struct session *session, struct signalfd_siginfo *signal)
{
    struct capture *capture = session->capture;
    struct pollfd sources[] = {{session->signals, POLLIN, 0},
                               {capture ? capture__fd(capture) : -1, POLLIN, 0},
                               {session->input, POLLIN, 0}};
    int timeout_ms = capture ? capture__work(capture) : -1;
    uint64_t now = clock__now();

    if (capture) {
        uint64_t due_ns = MIN(session->deadline_ns, session->wake_ns);
        uint64_t left_ms = (due_ns - MIN(now, due_ns)) / MILLISECOND + 1;

        timeout_ms = MIN((uint64_t)timeout_ms, left_ms);
        if (!capture__processes(capture) && session->options->pids->len)
            timeout_ms = 0;
    }
    if (poll(sources, G_N_ELEMENTS(sources), timeout_ms) <= 0 || !sources[0].revents ||
        read(session->signals, signal, sizeof(*signal)) != sizeof(*signal))
        return false;

    int number = signal->ssi_signo;
    if (number != SIGTSTP && number != SIGTTIN && number != SIGTTOU)
        return true;
    stop_detached(session, number);
    return false;
}

bool session__is_due(const struct session *session)
{
    return clock__now() >= session->deadline_ns;
}

void session__warn_of_missing_targets(const struct session *session)
{
    g_autoptr(GPtrArray) missing = targets__missing(session->settings.targets);

    for (unsigned i = 0; i < missing->len; i++)
        error__print("warning: %s", (char *)missing->pdata[i]);
}

bool session__report(struct session *session, FILE *stream)
{
    unsigned routines;
    struct profile *profile = capture__finish(g_steal_pointer(&session->capture), &routines);
    struct run *run = profile->runs->pdata[0];

    pulse__stop(g_steal_pointer(&session->pulse));
    session__warn_of_missing_targets(session);
    if (!routines && !session->options->whole_node)
        error__print("nothing to probe: no file that was loaded defines a target (%s); name "
                     "functions with -t",
                     run->targets);

    bool delivered = delivery__make(profile, session->options, session->invoker, stream);
    profile__free(profile);
    return delivered && (routines || session->options->whole_node);
}
