/* peak-bpf -p PID */
#include "cli/commands.h"

#include "cli/session.h"
#include "procs/proc.h"

#include <signal.h>
#include <unistd.h>

#define MAX_PIDS_NAMED 4

/* A thread's id stands for its process. */
static bool find_processes(const GArray *ids, GArray *pids, GError **error)
{
    for (unsigned i = 0; i < ids->len; i++) {
        int id = g_array_index(ids, int, i), pid = proc__status(id, "Tgid");

        if (pid <= 0 || pid == getpid())
            return error__fail(error, "no such process: %d", id);
        if (!proc__live_thread(pid))
            return error__fail(error, "no such process: %d has ended, or is a kernel thread", id);
        g_array_append_val(pids, pid);
    }
    return true;
}

static char *describe(const GArray *pids)
{
    GString *text = g_string_new(pids->len > 1 ? "pids" : "pid");

    for (unsigned i = 0; i < MIN(pids->len, MAX_PIDS_NAMED); i++) {
        g_autofree char *comm = proc__comm(g_array_index(pids, int, i));

        g_string_append_printf(text, "%s %d (%s)", i ? "," : "", g_array_index(pids, int, i),
                               comm ? comm : "?");
    }
    if (pids->len > MAX_PIDS_NAMED)
        g_string_append_printf(text, " and %u more", pids->len - MAX_PIDS_NAMED);
    return g_string_free(text, FALSE);
}

static bool profile_processes(struct session *session, const GArray *pids, GError **error)
{
    g_autofree char *subject = describe(pids);
    struct signalfd_siginfo signal;

    for (unsigned i = 0; i < pids->len; i++)
        if (!capture__add_process(session->capture, g_array_index(pids, int, i), error))
            return false;
    session__start(session, subject);
    error__print("profiling %s%s; Ctrl-C gives the report", subject,
                 capture__routines(session->capture)
                     ? ""
                     : ": nothing to probe yet, so waiting for it to load a library");
    while (capture__processes(session->capture) && !session__is_due(session))
        if (session__wait(session, &signal) && signal.ssi_signo != SIGCHLD)
            break;
    return session__report(session, stdout);
}

int command__attach(const struct options *options, const struct invoker *invoker, GError **error)
{
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int));
    struct session session;
    bool done = session__init(&session, options, invoker, error) &&
                find_processes(options->pids, pids, error) && session__open(&session, error) &&
                profile_processes(&session, pids, error);

    session__clear(&session);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
