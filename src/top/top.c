#include "top/top.h"

#include "top/messages.h"
#include "top/presenter.h"

#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#define PATIENCE_MS 3000

struct top {
    struct presenter_setup setup;
    GThread *thread;
    int socket;
    unsigned unanswered;
    bool showing, quit;
    bool has_modes;
    struct termios modes;
};

static GThread *start_thread(struct presenter_setup *setup, GError **error)
{
    sigset_t all, own;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &own);

    GThread *thread = g_thread_try_new("top", presenter__run, setup, error);
    sigaddset(&own, SIGWINCH);
    pthread_sigmask(SIG_SETMASK, &own, NULL);
    return thread;
}

static void free_top(struct top *top)
{
    if (top->setup.messages) {
        messages__restore(top->setup.messages);
        messages__free(top->setup.messages);
    }
    close(top->socket);
    close(top->setup.socket);
    g_free(top);
}

/* Terminal modes are for the process group in the foreground to set. */
static bool owns_terminal(void)
{
    return isatty(STDOUT_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

struct top *top__start(enum view view, enum sort sort, GError **error)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) {
        error__fail(error, "cannot make a socket pair for the view: %s", g_strerror(errno));
        return NULL;
    }

    struct top *top = g_new(struct top, 1);
    *top = (struct top){.setup = {ends[0], messages__divert(error), view, sort}, .socket = ends[1]};
    top->has_modes = owns_terminal() && !tcgetattr(STDIN_FILENO, &top->modes);
    setlocale(LC_CTYPE, "");
    if (top->setup.messages)
        top->thread = start_thread(&top->setup, error);
    if (!top->thread)
        g_clear_pointer(&top, free_top);
    return top;
}

int top__fd(const struct top *top)
{
    return top->socket;
}

/* The snapshot is freed in the thread that made it, so that the other, which may be kept from
 * running, never holds this one's allocator. */
bool top__work(struct top *top)
{
    struct order answer;

    while (recv(top->socket, &answer, sizeof(answer), MSG_DONTWAIT) == sizeof(answer)) {
        top->quit |= answer.kind == ORDER_QUIT;
        top->unanswered -= answer.kind != ORDER_QUIT;
        top->showing &= answer.kind != ORDER_SHOW;
        snapshot__free(answer.snapshot);
    }
    return !top->quit;
}

static bool send_order(struct top *top, enum order_kind kind, struct snapshot *snapshot)
{
    struct order order = {kind, snapshot};
    bool sent = send(top->socket, &order, sizeof(order), MSG_DONTWAIT | MSG_NOSIGNAL) > 0;

    top->unanswered += sent;
    if (!sent)
        snapshot__free(snapshot);
    return sent;
}

bool top__is_ready(const struct top *top)
{
    return !top->showing;
}

void top__show(struct top *top, struct snapshot *snapshot)
{
    top->showing = send_order(top, ORDER_SHOW, snapshot);
}

/* If the thread is stuck in a write, the shell at least gets its terminal modes back. */
static bool await_answers(struct top *top, int interrupt)
{
    struct pollfd sources[] = {{top->socket, POLLIN, 0}, {interrupt, POLLIN, 0}};

    while (top->unanswered) {
        if (!poll(sources, G_N_ELEMENTS(sources), sources[1].fd < 0 ? PATIENCE_MS : -1)) {
            if (top->has_modes && owns_terminal())
                tcsetattr(STDIN_FILENO, TCSANOW, &top->modes);
            return false;
        }
        if (sources[1].revents)
            sources[1].fd = -1;
        top__work(top);
    }
    return true;
}

void top__release(struct top *top, bool released)
{
    send_order(top, released ? ORDER_RELEASE : ORDER_RESUME, NULL);
    if (released)
        await_answers(top, -1);
}

bool top__finish(struct top *top, struct snapshot *last, int interrupt, GError **error)
{
    if (!send_order(top, ORDER_FINISH, last) || !await_answers(top, interrupt)) {
        /* The thread keeps what it uses, and ends with the process. */
        messages__restore(top->setup.messages);
        return true;
    }

    int failure = GPOINTER_TO_INT(g_thread_join(top->thread));
    free_top(top);
    return !failure ||
           error__fail(error, "cannot write to standard output: %s", g_strerror(failure));
}
