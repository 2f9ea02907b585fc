#include "monitor/monitor.h"

#include "monitor/archive.h"
#include "monitor/ledger.h"
#include "monitor/server.h"
#include "monitor/textfile.h"
#include "monitor/worker.h"

#include <stdatomic.h>

/* A page is stale after this many intervals and this much more. */
#define STALE_INTERVALS 3
#define STALE_NS (10 * SECOND)

/* How long the end waits for a file system that does not answer. */
#define PATIENCE_NS (20 * SECOND)

struct monitor {
    struct monitor_options options;
    struct server *server; /* each output is NULL if it was not asked for */
    struct textfile *textfile;
    struct archive *archive;

    struct worker *bookkeeper;
    struct series *series;
    struct ledger *ledger;
    uint64_t generation, epoch_ns;

    /* The bookkeeper's while it is busy. The thread that made it frees it: another would take the
     * lock of that thread's heap, and could be preempted while the capture needs it. */
    struct snapshot *snapshot;
    atomic_bool busy;
};

static void publish(struct monitor *monitor, const struct snapshot *snapshot)
{
    const struct monitor_options *options = &monitor->options;
    struct exposition *exposition = exposition__new(++monitor->generation);
    struct vitals vitals = {.series_limit = options->max_series,
                            .interval_ns = options->interval_ns};

    ledger__add(monitor->ledger, snapshot, monitor->generation);
    vitals.series = series__count(monitor->series) + VITALS_SERIES;
    if (monitor->textfile)
        vitals.write_errors = textfile__failures(monitor->textfile);
    if (monitor->archive)
        archive__add_vitals(monitor->archive, &vitals);
    series__write(monitor->series, exposition);
    vitals__write(&vitals, snapshot, exposition);

    g_autoptr(GBytes) page = exposition__finish(
        exposition, clock__now() + STALE_INTERVALS * options->interval_ns + STALE_NS);
    if (monitor->server)
        server__publish(monitor->server, page);
    if (monitor->textfile)
        textfile__publish(monitor->textfile, page);
}

static void book(struct monitor *monitor, const struct snapshot *snapshot)
{
    const struct run *run = snapshot->profile->runs->pdata[0];

    if (monitor->archive)
        archive__add(monitor->archive, snapshot, monitor->epoch_ns);
    if (monitor->server || monitor->textfile)
        publish(monitor, snapshot);
    for (guint i = 0; i < run->notes->len; i++)
        error__print("%s", (const char *)run->notes->pdata[i]);
}

static void keep_books(void *context)
{
    struct monitor *monitor = context;

    if (monitor->busy) {
        book(monitor, monitor->snapshot);
        monitor->busy = false;
    }
}

struct monitor *monitor__open(const struct monitor_options *options, GError **error)
{
    struct monitor *monitor = g_new0(struct monitor, 1);

    monitor->options = *options;
    monitor->series = series__new(options->max_series - VITALS_SERIES);
    monitor->ledger = ledger__new(monitor->series);
    if ((!options->listen ||
         (monitor->server = server__start(options->listen, options->serve_as, error))) &&
        (!options->textfile || (monitor->textfile = textfile__open(options->textfile, error))) &&
        (!options->job_dir || (monitor->archive = archive__open(options->job_dir, error))) &&
        (monitor->bookkeeper = worker__start("metrics", keep_books, monitor, error)))
        return monitor;
    monitor__close(monitor, NULL);
    return NULL;
}

const char *monitor__address(const struct monitor *monitor)
{
    return monitor->server ? server__address(monitor->server) : NULL;
}

bool monitor__is_ready(const struct monitor *monitor)
{
    return !monitor->busy;
}

void monitor__add(struct monitor *monitor, struct snapshot *snapshot)
{
    const struct run *run = snapshot->profile->runs->pdata[0];

    monitor->epoch_ns = monitor->epoch_ns ?: clock__read(CLOCK_REALTIME) - run->wall_ns;
    snapshot__free(monitor->snapshot);
    monitor->snapshot = snapshot;
    monitor->busy = true;
    worker__wake(monitor->bookkeeper);
}

bool monitor__check(struct monitor *monitor, GError **error)
{
    return !monitor->server || server__check(monitor->server, error);
}

void monitor__add_last(struct monitor *monitor, struct snapshot *snapshot)
{
    uint64_t until_ns = clock__now() + PATIENCE_NS;

    while (monitor->busy && clock__now() < until_ns)
        g_usleep(MILLISECOND / MICROSECOND);
    if (monitor->busy)
        snapshot__free(snapshot);
    else
        monitor__add(monitor, snapshot);
}

bool monitor__close(struct monitor *monitor, GError **error)
{
    /* It uses no file but standard error, and nothing can be said if that is what hangs. */
    if (monitor->bookkeeper && !worker__stop(monitor->bookkeeper, PATIENCE_NS))
        return false;
    server__stop(monitor->server);

    bool saved = !monitor->archive || archive__close(monitor->archive, PATIENCE_NS, error);
    bool written =
        !monitor->textfile || textfile__close(monitor->textfile, PATIENCE_NS, saved ? error : NULL);
    snapshot__free(monitor->snapshot);
    ledger__free(monitor->ledger);
    series__free(monitor->series);
    g_free(monitor);
    return saved && written;
}
