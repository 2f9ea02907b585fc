#include "monitor/http.h"

#include "base/clock.h"
#include "monitor/channel.h"
#include "monitor/exposition.h"

#include <microhttpd.h>
#include <poll.h>
#include <string.h>

/* With more than MAX_CLIENTS the oldest is dropped, so that idle ones cannot lock Prometheus out.
 * The library takes in up to twice as many before we get to do that. */
#define MAX_CLIENTS 64
#define REQUEST_NS (10 * SECOND)
#define REQUEST_BYTES ((size_t)16 << 10)

#define PLAIN_TEXT "text/plain; charset=utf-8"
#define METRICS_TEXT "text/plain; version=0.0.4; charset=utf-8"

struct client {
    int socket;
    uint64_t deadline_ns;
};

struct http {
    int channel;
    GBytes *page;   /* NULL before the first */
    GQueue clients; /* struct client, the oldest first, without those that were dropped */
    uint64_t shown; /* the generation that was last handed out */
};

static void release(void *bytes)
{
    g_bytes_unref(bytes);
}

/* Takes `body`. */
static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type,
                               GBytes *body)
{
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback_cls(
        g_bytes_get_size(body), (void *)g_bytes_get_data(body, NULL), release, body);

    if (!response) {
        release(body);
        return MHD_NO;
    }
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");

    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result say(struct MHD_Connection *connection, unsigned status, const char *text)
{
    return respond(connection, status, PLAIN_TEXT, g_bytes_new_static(text, strlen(text)));
}

/* Only the first reader of a counter can get 0 for it, so that it goes down for nobody, and only
 * Prometheus and its kin, which announce a time limit, have a use for that. */
static uint64_t note_scrape(struct http *http, struct MHD_Connection *connection)
{
    uint64_t shown = http->shown;

    http->shown = exposition__generation(http->page);
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
                                       "X-Prometheus-Scrape-Timeout-Seconds")
               ? shown
               : EVERY_GENERATION;
}

/* NOLINTBEGIN(readability-non-const-parameter): the library fixes the type */
static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **state)
/* NOLINTEND(readability-non-const-parameter) */
{
    static const char *const health[] = {"/health", "/healthz", "/-/healthy", NULL};
    struct http *http = context;
    bool metrics = g_str_equal(path, "/metrics");

    (void)version;
    (void)upload;
    (void)upload_size;
    (void)state;
    if (!g_str_equal(method, "GET") && !g_str_equal(method, "HEAD"))
        return say(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "use GET\n");
    if (!metrics && !g_strv_contains(health, path))
        return say(connection, g_str_equal(path, "/") ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND,
                   "peak-bpf monitor serves /metrics and /health\n");
    /* A page may have come since the loop looked. The loop sees it too if the monitor has gone. */
    channel__receive(http->channel, &http->page);
    if (!http->page)
        return say(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "starting\n");
    if (clock__now() > exposition__fresh_until(http->page))
        return say(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "the capture has stalled\n");
    if (!metrics)
        return say(connection, MHD_HTTP_OK, "ok\n");
    return respond(connection, MHD_HTTP_OK, METRICS_TEXT,
                   exposition__text(http->page, note_scrape(http, connection)));
}

static void follow_client(void *context, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode event)
{
    struct http *http = context;

    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        struct client started = {
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
            clock__now() + REQUEST_NS};

        *client = g_memdup2(&started, sizeof(started));
        g_queue_push_tail(&http->clients, *client);
    } else {
        g_queue_remove(&http->clients, *client);
        g_free(*client);
    }
}

/* The library's own time limit starts again with each byte. Returns how long poll may wait. */
static int drop_clients(struct http *http)
{
    uint64_t now_ns = clock__now();

    for (const struct client *oldest; (oldest = g_queue_peek_head(&http->clients));) {
        if (http->clients.length <= MAX_CLIENTS && oldest->deadline_ns > now_ns)
            return (int)((oldest->deadline_ns - now_ns) / MILLISECOND) + 1;
        shutdown(oldest->socket, SHUT_RDWR);
        g_queue_pop_head(&http->clients);
    }
    return -1;
}

static void run(struct http *http, struct MHD_Daemon *daemon)
{
    struct pollfd sources[] = {
        {http->channel, POLLIN, 0},
        {MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN, 0}};

    while (channel__receive(http->channel, &http->page) && MHD_run(daemon) == MHD_YES) {
        int timeout_ms = drop_clients(http);
        MHD_UNSIGNED_LONG_LONG wanted_ms;

        if (MHD_get_timeout(daemon, &wanted_ms) == MHD_YES)
            timeout_ms = (int)MIN(wanted_ms, (unsigned)timeout_ms);
        poll(sources, G_N_ELEMENTS(sources), timeout_ms);
    }
}

bool http__serve(int listener, int channel)
{
    /* An earlier server may have handed out any counter. */
    struct http http = {channel, NULL, G_QUEUE_INIT, EVERY_GENERATION};
    struct pollfd first_page = {channel, POLLIN, 0};

    /* Whoever connects while the capture starts waits for it, and gets no error. */
    poll(&first_page, 1, REQUEST_NS / MILLISECOND);

    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_EPOLL, 0, NULL, NULL, answer, &http, MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, 2U * MAX_CLIENTS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)(REQUEST_NS / SECOND), MHD_OPTION_CONNECTION_MEMORY_LIMIT, REQUEST_BYTES,
        MHD_OPTION_NOTIFY_CONNECTION, follow_client, &http, MHD_OPTION_END);
    if (!daemon)
        return false;
    run(&http, daemon);
    MHD_stop_daemon(daemon);
    g_bytes_unref(http.page);
    return true;
}
