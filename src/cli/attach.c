/* peak-bpf -p PID, and peak-bpf -a */
#include "cli/commands.h"

#include "cli/watch.h"

#include <signal.h>

static bool profile_to_the_end(struct session *session)
{
    struct signalfd_siginfo signal;

    error__print("profiling %s%s; Ctrl-C gives the report", capture__run(session->capture)->subject,
                 capture__routines(session->capture)
                     ? ""
                     : ": nothing to probe yet, so waiting for it to load a library");
    while (!watch__is_over(session))
        if (session__wait(session, &signal) && signal.ssi_signo != SIGCHLD)
            break;
    return session__report(session, stdout);
}

int command__attach(const struct options *options, const struct invoker *invoker, GError **error)
{
    struct session session;
    bool done = session__init(&session, options, invoker, error) && watch__start(&session, error) &&
                profile_to_the_end(&session);

    session__clear(&session);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
