/* peak-bpf -- COMMAND */
#include "base/descriptor.h"
#include "cli/commands.h"

#include "base/clock.h"
#include "capture/notes.h"
#include "cli/session.h"
#include "procs/hook.h"
#include "procs/launch.h"
#include "procs/witness.h"

#include <elf.h>
#include <signal.h>
#include <unistd.h>

/* How long a process may wait for its probes: under a budget, and when the user has set none. */
#define BUDGET_WAIT_NS (450 * MILLISECOND)
#define PATIENT_WAIT_NS (30 * SECOND)

/* After Ctrl-C, a command has this long to end before it is reported on as it stands. */
#define GRACE_NS SECOND

/* Returns the command's environment, which the caller owns. Without the hook, says why. */
static char **set_up_hook(struct session *session, GError **why_not)
{
    char **environment = g_strdupv(invoker__environment(session->invoker));
    enum hook_use use = session->options->hook;

    if (use == HOOK_OFF)
        return environment;
    if (use == HOOK_AUTO && !hook__is_safe()) {
        error__fail(why_not,
                    "LD_AUDIT can slow a program before glibc 2.35; --hook on uses it anyway");
        return environment;
    }

    g_autofree char *hook = hook__install(why_not);
    if (hook)
        session->settings.gate = gate__new(
            session->settings.overhead_percent ? BUDGET_WAIT_NS : PATIENT_WAIT_NS, why_not);
    if (!session->settings.gate)
        return environment;
    return gate__add_to_environment(session->settings.gate, hook, environment);
}

static void expect(struct session *session, const char *path, bool only_static)
{
    char magic[SELFMAG];

    invoker__assume(session->invoker);
    int fd = descriptor__open_regular(path);
    g_autofree char *real = realpath(path, NULL);
    invoker__resign(session->invoker);

    if (fd >= 0 && pread(fd, magic, SELFMAG, 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG))
        capture__expect(session->capture, fd, real ? real : path, only_static);
    else if (fd >= 0)
        close(fd); /* a script */
}

/* Probes beforehand the programs that the hook cannot hold. */
static void expect_programs(struct session *session)
{
    char **environment = invoker__environment(session->invoker);
    bool hooked = session->settings.gate;

    invoker__assume(session->invoker);
    g_autoptr(GPtrArray) programs = launch__programs(session->options->operands, environment);
    invoker__resign(session->invoker);

    for (unsigned i = 0; i < programs->len; i++) {
        g_autoptr(GPtrArray) libraries =
            hooked ? NULL : launch__libraries(programs->pdata[i], environment, session->invoker);

        expect(session, programs->pdata[i], hooked);
        for (unsigned j = 0; libraries && j < libraries->len; j++)
            expect(session, libraries->pdata[j], false);
    }
}

static char *quote_command(char **words)
{
    GString *line = g_string_new(NULL);

    for (; *words; words++) {
        bool plain = **words && !strpbrk(*words, " \t\n'\"\\$&|;<>()*?[]{}#~`!");
        g_autofree char *word = plain ? g_strdup(*words) : g_shell_quote(*words);

        g_string_append_printf(line, "%s%s", line->len ? " " : "", word);
    }
    return g_string_free(line, FALSE);
}

static void on_signal(struct session *session, const struct launch *launch, int witness,
                      const struct signalfd_siginfo *signal)
{
    int number = signal->ssi_signo;

    if (number == SIGCHLD)
        return;

    /* What the kernel sends is our own affair, or from the terminal, which has told the command. */
    bool is_ours = signal->ssi_code == SI_KERNEL && number != SIGHUP;
    if (!witness__saw(witness, number) && !is_ours && (int)signal->ssi_pid != launch->pid)
        kill(launch->pid, number);
    if (number == SIGINT || number == SIGTERM || number == SIGHUP)
        session->deadline_ns = MIN(session->deadline_ns, clock__now() + GRACE_NS);
}

static int supervise(struct session *session, const struct launch *launch, int witness)
{
    struct signalfd_siginfo signal;
    int status;

    while (!launch__reap(launch, &status)) {
        while (!session__wait(session, &signal))
            if (session->capture && session__is_due(session))
                session__report(session, stderr);
        on_signal(session, launch, witness, &signal);
    }
    if (session->capture)
        session__report(session, stderr);
    return status;
}

static int profile_command(struct session *session, int witness, uint64_t began_ns, GError **error)
{
    char **command = session->options->operands;
    g_autoptr(GError) no_hook = NULL;
    g_auto(GStrv) environment = set_up_hook(session, &no_hook);
    g_autofree char *subject = quote_command(command);
    struct launch launch;

    if (!launch__prepare(&launch, command, environment, session->invoker, error))
        return EXIT_FAILURE;
    if (!session__open(session, error)) {
        launch__cancel(&launch);
        return EXIT_FAILURE;
    }

    struct run *run = capture__run(session->capture);
    if (no_hook)
        notes__add(run, "Processes were not held until their libraries were probed: %s.",
                   no_hook->message);
    capture__add_command(session->capture, launch.pid);
    expect_programs(session);
    session__start(session, subject);
    capture__add_delay(session->capture, clock__now() - began_ns);
    if (!launch__start(&launch))
        capture__free(g_steal_pointer(&session->capture));
    return supervise(session, &launch, witness);
}

int command__run(const struct options *options, const struct invoker *invoker, GError **error)
{
    uint64_t began_ns = clock__now();
    struct session session;
    int status = EXIT_FAILURE;

    if (session__init(&session, options, invoker, error)) {
        int witness = witness__start();

        status = profile_command(&session, witness, began_ns, error);
        close(witness);
    }
    session__clear(&session);
    return status;
}
