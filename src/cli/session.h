/* What profiling a command and profiling running processes share: the settings, the wait for
 * signals while the capture works, and the report. */
#pragma once

#include "cli/options.h"
#include "procs/pulse.h"

#include <sys/signalfd.h>

struct session {
    const struct options *options;
    const struct invoker *invoker;
    struct capture_options settings;
    struct capture *capture; /* NULL before session__open and after session__report */
    struct pulse *pulse;
    int signals;
    uint64_t deadline_ns;
    uint64_t wake_ns; /* session__wait returns by then */
    int input;        /* and when this is readable; -1 for none */
    /* If not NULL, it is called before and after a stop, while no probe is attached. */
    void (*on_stop)(void *context, bool stopped);
    void *stop_context;
};

/* Checks all that can be checked without a probe. Undone by session__clear, also after an error. */
bool session__init(struct session *session, const struct options *options,
                   const struct invoker *invoker, GError **error);
void session__clear(struct session *session);

/* Takes over signals and loads the capture. */
bool session__open(struct session *session, GError **error);

void session__start(struct session *session, const char *subject);

/* Lets the capture work until a signal arrives, for which it returns true, or until there is other
 * reason to look at the scope and the deadline. It deals with Ctrl-Z itself. */
bool session__wait(struct session *session, struct signalfd_siginfo *signal);

bool session__is_due(const struct session *session);

void session__warn_of_missing_targets(const struct session *session);

/* Ends the capture, and saves and prints its profile. False if any of that failed, or if there was
 * nothing to probe. */
bool session__report(struct session *session, FILE *stream);
