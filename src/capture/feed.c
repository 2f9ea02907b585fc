#include "capture/feed.h"

#include "base/clock.h"
#include "base/order.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

/* Past this, the rest waits in the ring for the next round. */
#define MAX_EVENTS_A_ROUND 8192

/* Every exec on the node maps code, and must not wake us each time. */
#define QUIET_NS (10 * MILLISECOND)
#define EMPTY_QUIET_NS (500 * MILLISECOND)
/* But a program of the scope that has just begun is about to map its libraries. */
#define ALERT_NS (20 * MILLISECOND)

/* A new process makes news a dozen times, and being woken costs more than reading it. So on a whole
 * node there is an allowance of readings, one more for each interval, and then come batches. */
#define SAVED_READINGS 1000
#define READING_INTERVAL_NS (500 * MILLISECOND)
#define BATCH_NS (250 * MILLISECOND)

struct feed {
    struct control *control;
    struct ring_buffer *ring;
    struct mapwatch *watch;
    GArray *events, *changes;
    int epoll;
    bool may_batch;
    uint64_t repaid_ns; /* when the allowance will be whole again */
    uint64_t batch_until_ns, alert_until_ns;
    uint64_t due_ns; /* 0 unless the mappings are being ignored */
};

static void keep_move(struct feed *feed, const struct move_event *move)
{
    g_autofree char *path = g_strndup(move->path, sizeof(move->path));
    struct change change = {move->head.time_ns, CHANGE_MOVED, move->head.pid,
                            .hierarchy = move->hierarchy};
    const char *rest = path;

    for (unsigned i = 0; i < move->levels && *rest; i++)
        rest = strchrnul(rest + 1, '/');
    change.text = g_strdup(rest);
    g_array_append_val(feed->changes, change);
}

static void keep_environment(struct feed *feed, const struct environment_event *piece)
{
    struct change change = {piece->head.time_ns, CHANGE_ENVIRONMENT, piece->head.pid,
                            .piece = {piece->offset, piece->size, piece->total}};

    change.text = g_memdup2(piece->text, piece->size);
    g_array_append_val(feed->changes, change);
}

static int keep_event(void *context, void *data, size_t size)
{
    struct feed *feed = context;

    (void)size;
    if (((struct event *)data)->kind == EVENT_MOVED)
        keep_move(feed, data);
    else if (((struct event *)data)->kind == EVENT_ENVIRONMENT)
        keep_environment(feed, data);
    else
        g_array_append_vals(feed->events, data, 1);
    return feed->events->len < MAX_EVENTS_A_ROUND ? 0 : -EAGAIN;
}

static void clear_change(void *change)
{
    g_free(((struct change *)change)->mapping.path);
    g_free(((struct change *)change)->text);
}

struct feed *feed__new(const struct kernel *kernel, bool may_batch, GError **error)
{
    struct feed *feed = g_new0(struct feed, 1);
    /* The ring is also readable while a thread that we have preempted is still writing to it. To
     * wait on anything but the edge would keep that thread from ever finishing. */
    struct epoll_event edge = {.events = EPOLLIN | EPOLLET}, level = {.events = EPOLLIN};

    feed->control = kernel->control;
    feed->may_batch = may_batch;
    feed->events = g_array_new(FALSE, FALSE, sizeof(struct event));
    feed->changes = g_array_new(FALSE, FALSE, sizeof(struct change));
    g_array_set_clear_func(feed->changes, clear_change);
    feed->epoll = epoll_create1(EPOLL_CLOEXEC);
    feed->watch = mapwatch__new(error);
    if (feed->watch) {
        feed->ring = ring_buffer__new(kernel->maps.events, keep_event, feed, NULL);
        if (feed->ring && !epoll_ctl(feed->epoll, EPOLL_CTL_ADD, kernel->maps.events, &edge) &&
            !epoll_ctl(feed->epoll, EPOLL_CTL_ADD, mapwatch__fd(feed->watch), &level) &&
            !epoll_ctl(feed->epoll, EPOLL_CTL_ADD, mapwatch__filling_fd(feed->watch), &level))
            return feed;
        error__fail(error, "cannot listen to the BPF programs: %s", g_strerror(errno));
    }
    feed__free(feed);
    return NULL;
}

void feed__free(struct feed *feed)
{
    if (!feed)
        return;
    ring_buffer__free(feed->ring);
    mapwatch__free(feed->watch);
    g_array_unref(feed->events);
    g_array_unref(feed->changes);
    close(feed->epoll);
    g_free(feed);
}

int feed__fd(const struct feed *feed)
{
    return feed->epoll;
}

uint64_t feed__due_ns(const struct feed *feed)
{
    return feed->due_ns ?: UINT64_MAX;
}

static void keep_quiet(struct feed *feed, bool quiet, uint64_t until_ns)
{
    struct epoll_event wanted = {.events = quiet ? 0 : EPOLLIN};

    if (quiet != (feed->due_ns != 0))
        epoll_ctl(feed->epoll, EPOLL_CTL_MOD, mapwatch__fd(feed->watch), &wanted);
    feed->due_ns = quiet ? until_ns : 0;
}

/* Returns whether there was any allowance left. */
static bool spend_reading(struct feed *feed, uint64_t now)
{
    uint64_t latest_ns = now + SAVED_READINGS * READING_INTERVAL_NS;

    feed->repaid_ns = MIN(MAX(feed->repaid_ns, now) + READING_INTERVAL_NS, latest_ns);
    return feed->repaid_ns < latest_ns;
}

/* Returns whether a batch has just ended. */
static bool update_batch(struct feed *feed, bool had_news, uint64_t now)
{
    bool was_batching = feed->control->batching;

    if (feed->may_batch && had_news && !spend_reading(feed, now))
        feed->batch_until_ns = now + BATCH_NS;
    __atomic_store_n(&feed->control->batching, now < feed->batch_until_ns, __ATOMIC_SEQ_CST);
    return was_batching && !feed->control->batching;
}

/* Events and changes both start with their time. */
G_STATIC_ASSERT(offsetof(struct event, time_ns) == 0 && offsetof(struct change, time_ns) == 0);

/* A record from after the reading began may have a cause that is in a ring read earlier, such as
 * a mapping in a child whose fork was not there yet. It waits for the next round. */
bool feed__read(struct feed *feed, const struct feed_reader *reader)
{
    uint64_t until_ns = clock__now();
    unsigned events = 0, changes = 0;
    bool of_interest = false;

    struct epoll_event edges[3];

    epoll_wait(feed->epoll, edges, G_N_ELEMENTS(edges), 0);

    bool has_more = ring_buffer__consume(feed->ring) < 0;
    if (has_more)
        until_ns = g_array_index(feed->events, struct event, feed->events->len - 1).time_ns;
    mapwatch__read(feed->watch, feed->changes);
    g_array_sort(feed->events, order__by_uint64);
    g_array_sort(feed->changes, order__by_uint64);
    for (;;) {
        const struct event *event =
            events < feed->events->len ? &g_array_index(feed->events, struct event, events) : NULL;
        const struct change *change = changes < feed->changes->len
                                          ? &g_array_index(feed->changes, struct change, changes)
                                          : NULL;

        if (change && change->time_ns <= until_ns &&
            (!event || change->time_ns <= event->time_ns)) {
            of_interest |= reader->change(reader->context, change);
            changes++;
        } else if (event && event->time_ns <= until_ns) {
            reader->event(reader->context, event);
            events++;
        } else {
            break;
        }
    }
    if (of_interest)
        feed->alert_until_ns = until_ns + ALERT_NS;
    /* Its last news woke nobody, and until that is read, later news would not either. */
    has_more |= update_batch(feed, events || of_interest, until_ns);
    if (feed->control->batching)
        keep_quiet(feed, true, feed->batch_until_ns);
    else
        keep_quiet(feed, changes && !events && until_ns > feed->alert_until_ns,
                   until_ns + (reader->scope_is_empty ? EMPTY_QUIET_NS : QUIET_NS));
    g_array_remove_range(feed->events, 0, events);
    g_array_remove_range(feed->changes, 0, changes);
    return has_more || feed->events->len || feed->changes->len;
}
