/* peak-bpf monitor */
#include "cli/commands.h"

#include "base/clock.h"
#include "cli/monitor_config.h"
#include "cli/watch.h"
#include "monitor/monitor.h"

#include <signal.h>

#define DEFAULT_INTERVAL_S 15
#define DEFAULT_MAX_SERIES 20000
#define RETRY_NS (100 * MILLISECOND)

static bool configure(struct options *options, const struct invoker *invoker, GError **error)
{
    invoker__assume(invoker);
    bool read = !options->config || monitor_config__read(options, error);
    invoker__resign(invoker);

    return read && (options->listen || options->textfile || options->job_dir ||
                    error__usage(error, "monitor: give at least one of --listen ADDR:PORT, "
                                        "--textfile FILE and --job-dir DIR; see --help"));
}

static void announce(const struct session *session, const struct monitor *monitor)
{
    const struct options *options = session->options;
    g_autoptr(GString) text = g_string_new(capture__run(session->capture)->subject);

    if (options->listen)
        g_string_append_printf(text, "; metrics at http://%s/metrics", monitor__address(monitor));
    if (options->textfile)
        g_string_append_printf(text, "; metrics in %s", options->textfile);
    if (options->job_dir)
        g_string_append_printf(text, "; jobs' profiles in %s", options->job_dir);
    error__print("monitoring %s", text->str);
}

static bool watch(struct session *session, struct monitor *monitor, uint64_t interval_ns,
                  GError **error)
{
    struct signalfd_siginfo signal;

    announce(session, monitor);
    session->wake_ns = 0;
    while (!watch__is_over(session)) {
        uint64_t now_ns = clock__now();

        /* If the monitor is behind, the capture keeps what it has until the next snapshot. */
        if (now_ns >= session->wake_ns) {
            bool ready = monitor__is_ready(monitor);

            session->wake_ns = now_ns + (ready ? interval_ns : RETRY_NS);
            if (!monitor__check(monitor, error))
                return false;
            if (ready)
                monitor__add(monitor, capture__snapshot(session->capture));
        }
        if (!session__wait(session, &signal))
            continue;
        if (signal.ssi_signo != SIGCHLD)
            break;
        if (!monitor__check(monitor, error))
            return false;
    }
    return true;
}

static bool run(struct session *session, GError **error)
{
    const struct options *options = session->options;
    struct monitor_options settings = {
        .listen = options->listen,
        .textfile = options->textfile,
        .job_dir = options->job_dir,
        .serve_as = options->serve_as,
        .max_series = options->max_series ?: DEFAULT_MAX_SERIES,
        .interval_ns = (options->interval_s ?: DEFAULT_INTERVAL_S) * SECOND,
    };
    struct monitor *monitor = monitor__open(&settings, error);

    if (!monitor)
        return false;
    if (!watch__start(session, error)) {
        monitor__close(monitor, NULL);
        return false;
    }

    bool watched = watch(session, monitor, settings.interval_ns, error);

    /* The files are written while the probes are removed, since either can take long. */
    monitor__add_last(monitor, capture__snapshot(session->capture));
    capture__free(g_steal_pointer(&session->capture));
    return monitor__close(monitor, watched ? error : NULL) && watched;
}

int command__monitor(struct options *options, const struct invoker *invoker, GError **error)
{
    struct session session;

    if (!configure(options, invoker, error))
        return EXIT_FAILURE;

    bool done = session__init(&session, options, invoker, error) && run(&session, error);
    session__clear(&session);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
