#include "top/presenter.h"

#include "base/descriptor.h"
#include "top/layout.h"
#include "top/messages.h"
#include "top/screen.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define UNLIMITED_WIDTH 1000
#define BACKGROUND_POLL_MS 250 /* a shell's fg tells a running job nothing */

enum source {
    ORDERS,
    MESSAGES,
    RESIZES,
    KEYS,
    OUTPUT,
    SOURCES,
};

struct presenter {
    struct presenter_setup setup;
    struct history *history;
    struct browser *browser;
    struct screen *screen; /* NULL until it is first needed */
    int resizes, failure;
    bool plain, released, quitting, finished;
};

static void answer(const struct presenter *presenter, struct order order)
{
    send(presenter->setup.socket, &order, sizeof(order), MSG_NOSIGNAL);
}

static void release_screen(struct presenter *presenter)
{
    if (presenter->screen)
        screen__release(presenter->screen);
    messages__pass_on(presenter->setup.messages, false);
}

static void quit(struct presenter *presenter)
{
    presenter->quitting = true;
    answer(presenter, (struct order){ORDER_QUIT, NULL});
}

static void print_table(struct presenter *presenter, bool last)
{
    struct query query = *browser__query(presenter->browser);
    struct winsize size = {0};

    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    query.only_recent = !last;

    g_autofree char *text =
        layout__plain(presenter->history, &query, size.ws_col ?: UNLIMITED_WIDTH);
    int failure = -descriptor__write(STDOUT_FILENO, text, strlen(text));

    if (failure) {
        presenter->failure = failure == EPIPE ? 0 : failure;
        quit(presenter);
    }
}

static bool is_in_foreground(void)
{
    pid_t group = tcgetpgrp(STDIN_FILENO);

    return group < 0 || group == getpgrp();
}

static bool wants_screen(const struct presenter *presenter)
{
    return !presenter->plain && !presenter->released && !presenter->quitting &&
           presenter->history->snapshots;
}

static void draw(struct presenter *presenter)
{
    if (!wants_screen(presenter) || !is_in_foreground())
        return;
    presenter->screen = presenter->screen ?: screen__open();
    presenter->plain = !presenter->screen;
    if (presenter->screen)
        screen__draw(presenter->screen, presenter->history, presenter->browser,
                     messages__latest(presenter->setup.messages));
}

static void take_in(struct presenter *presenter, const struct snapshot *snapshot)
{
    history__add(presenter->history, snapshot);
    if (!presenter->plain)
        browser__refresh(presenter->browser);
}

static void obey(struct presenter *presenter)
{
    struct order order;

    if (recv(presenter->setup.socket, &order, sizeof(order), 0) != sizeof(order))
        order = (struct order){ORDER_FINISH, NULL};
    presenter->finished = order.kind == ORDER_FINISH;
    if (order.kind != ORDER_SHOW)
        presenter->released = order.kind != ORDER_RESUME;
    if (presenter->released)
        release_screen(presenter);
    if (order.snapshot && !presenter->quitting) {
        take_in(presenter, order.snapshot);
        if (presenter->finished || (presenter->plain && presenter->history->snapshots > 1))
            print_table(presenter, presenter->finished);
    }
    answer(presenter, order);
}

static void serve(struct presenter *presenter)
{
    bool held = screen__is_held(presenter->screen);
    struct signalfd_siginfo signal;
    /* With no events asked for, poll still tells of a pipe or terminal that has lost its other end.
     */
    struct pollfd sources[SOURCES] = {
        [ORDERS] = {presenter->setup.socket, POLLIN, 0},
        [MESSAGES] = {messages__fd(presenter->setup.messages), POLLIN, 0},
        [RESIZES] = {presenter->resizes, POLLIN, 0},
        [KEYS] = {held && !presenter->quitting ? STDIN_FILENO : -1, POLLIN, 0},
        [OUTPUT] = {presenter->quitting ? -1 : STDOUT_FILENO, 0, 0},
    };

    poll(sources, SOURCES, wants_screen(presenter) && !held ? BACKGROUND_POLL_MS : -1);
    if (sources[MESSAGES].revents)
        messages__pass_on(presenter->setup.messages, held);
    while (sources[RESIZES].revents && read(presenter->resizes, &signal, sizeof(signal)) > 0)
        continue;
    if (sources[OUTPUT].revents || sources[KEYS].revents & ~POLLIN ||
        (sources[KEYS].revents && !screen__read_keys(presenter->screen, presenter->browser)))
        quit(presenter);
    if (sources[ORDERS].revents)
        obey(presenter);
    draw(presenter);
}

static int watch_for_resizes(void)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGWINCH);
    return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

void *presenter__run(void *setup)
{
    struct presenter presenter = {
        .setup = *(struct presenter_setup *)setup,
        .history = history__new(),
        .resizes = watch_for_resizes(),
        .plain = !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
                 g_str_equal(g_getenv("TERM") ?: "dumb", "dumb"),
    };

    presenter.browser = browser__new(presenter.history, presenter.setup.view, presenter.setup.sort);
    while (!presenter.finished)
        serve(&presenter);
    g_clear_pointer(&presenter.screen, screen__close);
    browser__free(presenter.browser);
    history__free(presenter.history);
    close(presenter.resizes);
    return GINT_TO_POINTER(presenter.failure);
}
