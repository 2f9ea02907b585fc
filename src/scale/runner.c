#include "scale/runner.h"

#include "base/clock.h"
#include "scale/orphans.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK_NS (200 * MILLISECOND)
#define GRACE_NS (3 * SECOND) /* between SIGTERM and SIGKILL */
#define PIPE_BYTES 65536

struct runner {
    const struct invoker *invoker; /* NULL once retired */
    struct observer ticker;
    sigset_t old_mask;
    int signals, interruption;
    int group; /* of the task that is running, or 0 */
    bool was_suspended;
    uint64_t suspended_ns; /* not yet added to the deadline */
};

struct child {
    int pid, output;
    GString *text;
    uint64_t deadline_ns;
};

static bool is_ignored(int signal)
{
    struct sigaction action;

    return !sigaction(signal, NULL, &action) && action.sa_handler == SIG_IGN;
}

struct runner *runner__new(const struct invoker *invoker, struct observer ticker, GError **error)
{
    static const int taken[] = {SIGINT, SIGTERM, SIGQUIT, SIGCHLD, SIGCONT, SIGPIPE};
    struct runner *runner = g_new0(struct runner, 1);
    static const int unless_ignored[] = {SIGHUP, SIGTSTP}; /* as under nohup */
    sigset_t mask;

    sigemptyset(&mask);
    for (size_t i = 0; i < G_N_ELEMENTS(taken); i++)
        sigaddset(&mask, taken[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(unless_ignored); i++)
        if (!is_ignored(unless_ignored[i]))
            sigaddset(&mask, unless_ignored[i]);
    runner->signals = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);
    if (runner->signals < 0) {
        error__fail(error, "cannot wait for signals: %s; raise `ulimit -n`", g_strerror(errno));
        g_free(runner);
        return NULL;
    }
    signal(SIGCHLD, SIG_DFL); /* ignored, it would take the children's status with it */
    sigprocmask(SIG_BLOCK, &mask, &runner->old_mask);
    runner->invoker = invoker;
    runner->ticker = ticker;
    invoker__assume(invoker);
    return runner;
}

/* The terminal signals only our own group. A launcher can pass SIGTSTP on, unlike SIGSTOP. */
static void suspend(struct runner *runner)
{
    uint64_t start_ns = clock__now();
    sigset_t stop;

    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    if (runner->group)
        kill(-runner->group, SIGTSTP);
    raise(SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &stop, NULL); /* returns when we are continued */
    sigprocmask(SIG_BLOCK, &stop, NULL);
    if (runner->group)
        kill(-runner->group, SIGCONT);
    runner->was_suspended = true;
    runner->suspended_ns += clock__now() - start_ns;
}

int runner__interruption(struct runner *runner)
{
    struct signalfd_siginfo signal;

    while (read(runner->signals, &signal, sizeof(signal)) == sizeof(signal)) {
        if (signal.ssi_signo == SIGTSTP)
            suspend(runner);
        else if (signal.ssi_signo == SIGCONT)
            runner->was_suspended = true;
        else if (signal.ssi_signo != SIGCHLD && signal.ssi_signo != SIGPIPE)
            runner->interruption = signal.ssi_signo;
    }
    return runner->interruption;
}

void runner__retire(struct runner *runner)
{
    invoker__resign(runner->invoker);
    invoker__become(g_steal_pointer(&runner->invoker));
}

void runner__free(struct runner *runner)
{
    if (!runner)
        return;
    runner__interruption(runner);
    if (runner->invoker)
        invoker__resign(runner->invoker);
    sigprocmask(SIG_SETMASK, &runner->old_mask, NULL);
    close(runner->signals);
    g_free(runner);
}

static void execute(const struct runner *runner, const struct task *task)
{
    const char *shell[] = {"/bin/sh", "-c", task->command, NULL};
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    if (!task->profiler_options) {
        execve(shell[0], (char **)shell, invoker__environment(runner->invoker));
        return;
    }
    g_strv_builder_add(words, "peak-bpf");
    g_strv_builder_addv(words, (const char **)task->profiler_options);
    g_strv_builder_add(words, "--");
    g_strv_builder_addv(words, shell);
    execv("/proc/self/exe", g_strv_builder_end(words));
}

static G_NORETURN void become_task(const struct runner *runner, const struct task *task, int output,
                                   int gate)
{
    char go;

    setpgid(0, 0);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    if (chdir(task->folder)) {
        error__print("cannot enter %s: %s", task->folder, g_strerror(errno));
        _exit(EXIT_BEFORE_COMMAND);
    }
    invoker__resign(runner->invoker);
    if (!task->profiler_options)
        invoker__become(runner->invoker);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, &runner->old_mask, NULL);
    if (read(gate, &go, 1) == 1) {
        execute(runner, task);
        error__print("cannot start the command: %s", g_strerror(errno));
    }
    _exit(EXIT_BEFORE_COMMAND);
}

/* The child waits until a byte is written to the result, which is -1 after an error. */
static int fork_task(const struct runner *runner, const struct task *task, struct child *child)
{
    int output[2] = {-1, -1}, gate[2] = {-1, -1};

    child->pid = pipe2(output, O_CLOEXEC) || pipe2(gate, O_CLOEXEC) ? -1 : fork();
    if (!child->pid) {
        close(gate[1]);
        become_task(runner, task, output[1], gate[0]);
    }

    int cause = errno;
    int unused[] = {output[1], gate[0], output[0], gate[1]};
    for (int i = 0; i < (child->pid < 0 ? 4 : 2); i++)
        if (unused[i] >= 0)
            close(unused[i]);
    errno = cause;
    if (child->pid < 0)
        return -1;
    setpgid(child->pid, child->pid);
    child->output = output[0];
    fcntl(child->output, F_SETFL, O_NONBLOCK);
    return gate[1];
}

static void read_output(struct child *child, const struct task *task, struct outcome *outcome)
{
    char buffer[PIPE_BYTES];
    ssize_t length = child->output < 0 ? -1 : read(child->output, buffer, sizeof(buffer));

    if (!length) {
        close(child->output);
        child->output = -1;
    }
    for (char *zero = buffer; length > 0 && (zero = memchr(zero, 0, buffer + length - zero));)
        *zero = ' ';
    g_string_append_len(child->text, buffer, MAX(length, 0));
    if (child->text->len > task->kept_bytes) {
        g_string_erase(child->text, 0, child->text->len - task->kept_bytes / 2);
        outcome->is_cut = true;
    }
}

/* It stays a zombie, so that its id cannot go to another group. */
static bool has_ended(const struct child *child)
{
    siginfo_t status = {0};

    return waitid(P_PID, child->pid, &status, WEXITED | WNOHANG | WNOWAIT) || status.si_pid;
}

static void tick(const struct observer *observer)
{
    if (observer->tick)
        observer->tick(observer->context);
}

static void supervise(struct runner *runner, const struct task *task, struct child *child,
                      struct outcome *outcome)
{
    for (uint64_t next_tick_ns = clock__now() + TICK_NS;;) {
        struct pollfd ready[] = {{runner->signals, POLLIN, 0}, {child->output, POLLIN, 0}};
        bool must_stop = runner__interruption(runner);
        uint64_t now = clock__now();

        child->deadline_ns += runner->suspended_ns;
        runner->suspended_ns = 0;
        orphans__reap(child->pid);
        /* The shell goes at once when told to, but a launcher below it has ranks to end first. */
        if (has_ended(child) && (outcome->end == RUN_SUCCEEDED || child->output < 0))
            return;
        if (outcome->end == RUN_SUCCEEDED && (must_stop || now >= child->deadline_ns)) {
            outcome->end = must_stop ? RUN_INTERRUPTED : RUN_TIMED_OUT;
            child->deadline_ns = now + GRACE_NS;
            kill(-child->pid, SIGTERM);
        }
        if (now >= child->deadline_ns)
            return;
        if (now >= next_tick_ns) {
            tick(&task->observer);
            tick(&runner->ticker);
            next_tick_ns = now + TICK_NS;
        }
        poll(ready, 2, (MIN(next_tick_ns, child->deadline_ns) - now) / MILLISECOND + 1);
        if (ready[1].revents)
            read_output(child, task, outcome);
    }
}

static void explain(struct outcome *outcome, const struct task *task, int status)
{
    char *cause = outcome->cause;

    if (outcome->end == RUN_TIMED_OUT)
        snprintf(cause, sizeof(outcome->cause), "timed out after %g s (see --timeout)",
                 task->timeout_s);
    else if (WIFSIGNALED(status))
        snprintf(cause, sizeof(outcome->cause), "was killed by signal %d (%s)", WTERMSIG(status),
                 g_strsignal(WTERMSIG(status)));
    else
        snprintf(cause, sizeof(outcome->cause), "exited with status %d", WEXITSTATUS(status));
    if (status && outcome->end == RUN_SUCCEEDED)
        outcome->end = RUN_FAILED;
}

static struct outcome run_once(struct runner *runner, const struct task *task)
{
    struct outcome outcome = {.end = RUN_SUCCEEDED};
    struct child child = {0};
    int gate = fork_task(runner, task, &child), status = 0;

    if (gate < 0)
        return (struct outcome){RUN_FAILED, "could not be started",
                                .output = g_strdup(g_strerror(errno))};
    if (task->observer.attach) {
        invoker__resign(runner->invoker);
        task->observer.attach(task->observer.context, child.pid);
        invoker__assume(runner->invoker);
    }

    uint64_t start_ns = clock__now();
    child.deadline_ns = start_ns + MIN(task->timeout_s, G_MAXINT32) * SECOND;
    child.text = g_string_new(NULL);
    runner->group = child.pid;
    runner->suspended_ns = 0;
    if (write(gate, "", 1) == 1)
        supervise(runner, task, &child, &outcome);
    runner->group = 0;
    outcome.wall_s = (double)(clock__now() - start_ns) / SECOND;
    close(gate);
    kill(-child.pid, SIGKILL); /* what it has left running would slow the next */
    wait4(child.pid, &status, 0, &outcome.usage);
    read_output(&child, task, &outcome);
    if (child.output >= 0)
        close(child.output);
    outcome.output = g_string_free(child.text, FALSE);
    explain(&outcome, task, status);
    return outcome;
}

struct outcome runner__run(struct runner *runner, const struct task *task)
{
    while (!runner__interruption(runner)) {
        runner->was_suspended = false;

        GArray *spared = orphans__adopt();
        struct outcome outcome = run_once(runner, task);
        orphans__end(spared);
        runner__interruption(runner);
        if (!runner->was_suspended || task->observer.attach)
            return outcome;
        g_free(outcome.output);
    }
    return (struct outcome){RUN_INTERRUPTED, .output = g_strdup("")};
}
