#include "procs/gate.h"

#include "base/clock.h"

#include "handshake.h"
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_WAITING 1024

struct visitor {
    int fd, pid;
    uint64_t since_ns;
};

struct gate {
    int listener, segment;
    struct gate_pulse *pulse;
    uint64_t recent_wait_ns, released_ns; /* a program comes many times while it starts */
    GArray *waiting;                      /* struct visitor */
};

static bool open_gate(struct gate *gate)
{
    struct gate_address address = {AF_UNIX, GATE_SOCKET_PREFIX, 0};

    gate->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (gate->listener < 0)
        return false;
    address.token = (uint64_t)g_random_int() << 32 | g_random_int() | 1;
    if (bind(gate->listener, (void *)&address, sizeof(address)) ||
        listen(gate->listener, SOMAXCONN))
        return false;

    gate->segment = shmget(IPC_PRIVATE, sizeof(*gate->pulse), 0644);
    if (gate->segment < 0)
        return false;

    /* Linux lets others attach a removed segment, and frees it when the last one leaves. */
    void *pulse = shmat(gate->segment, NULL, 0);
    shmctl(gate->segment, IPC_RMID, NULL);
    if (pulse == (void *)-1)
        return false;
    gate->pulse = pulse;
    gate->pulse->token = address.token;
    return true;
}

struct gate *gate__new(uint64_t longest_wait_ns, GError **error)
{
    struct gate *gate = g_new0(struct gate, 1);

    gate->waiting = g_array_new(FALSE, FALSE, sizeof(struct visitor));
    if (!open_gate(gate)) {
        error__fail(error, "cannot open a socket and shared memory: %s", g_strerror(errno));
        gate__free(gate);
        return NULL;
    }
    gate->pulse->longest_wait_ns = longest_wait_ns;
    gate__beat(gate, true);
    return gate;
}

void gate__shut(struct gate *gate)
{
    if (gate->listener >= 0)
        close(gate->listener);
    gate->listener = -1;
    gate__release(gate, NULL, NULL);
}

void gate__free(struct gate *gate)
{
    if (!gate)
        return;
    gate__shut(gate);
    if (gate->pulse)
        shmdt(gate->pulse);
    g_array_unref(gate->waiting);
    g_free(gate);
}

static char **append_to_list(char **environment, const char *name, const char *separator,
                             const char *item)
{
    const char *list = g_environ_getenv(environment, name);

    if (list && strstr(list, item))
        return environment;

    g_autofree char *longer = list && *list ? g_strconcat(list, separator, item, NULL) : NULL;
    return g_environ_setenv(environment, name, longer ? longer : item, TRUE);
}

char **gate__add_to_environment(const struct gate *gate, const char *hook, char **environment)
{
    g_autofree char *name = g_strdup_printf("%d:%" PRIu64, gate->segment, gate->pulse->token);

    environment = append_to_list(environment, "LD_AUDIT", ":", hook);
    return append_to_list(environment, GATE_VARIABLE, ",", name);
}

void gate__beat(struct gate *gate, bool alive)
{
    __atomic_store_n(&gate->pulse->beat_ns, alive ? clock__now() : 0, __ATOMIC_RELAXED);
}

int gate__fd(const struct gate *gate)
{
    return gate->listener;
}

void gate__admit(struct gate *gate, void (*arrived)(void *context, int pid), void *context)
{
    while (gate->waiting->len < MAX_WAITING) {
        int fd = accept4(gate->listener, NULL, NULL, SOCK_CLOEXEC);
        struct ucred peer = {0};
        socklen_t size = sizeof(peer);

        /* Without a descriptor to spare, the socket would stay readable for ever. */
        if (fd < 0 && (errno == EMFILE || errno == ENFILE))
            gate__shut(gate);
        if (fd < 0)
            return;
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);

        struct visitor visitor = {fd, peer.pid, clock__now()};
        g_array_append_val(gate->waiting, visitor);
        arrived(context, peer.pid);
    }
}

static uint64_t present_wait(const struct gate *gate)
{
    return gate->waiting->len
               ? clock__now() - g_array_index(gate->waiting, struct visitor, 0).since_ns
               : 0;
}

bool gate__is_overdue(const struct gate *gate)
{
    return gate->waiting->len &&
           gate->recent_wait_ns + present_wait(gate) > gate->pulse->longest_wait_ns / 3;
}

void gate__release(struct gate *gate, void (*held)(void *context, int pid, uint64_t since_ns),
                   void *context)
{
    gate->recent_wait_ns += present_wait(gate);
    if (gate->waiting->len)
        gate->released_ns = clock__now();
    else if (clock__now() > gate->released_ns + SECOND)
        gate->recent_wait_ns = 0;
    for (unsigned i = 0; i < gate->waiting->len; i++) {
        const struct visitor *visitor = &g_array_index(gate->waiting, struct visitor, i);
        struct pollfd gone = {visitor->fd, POLLRDHUP, 0};

        if (held && poll(&gone, 1, 0) == 0)
            held(context, visitor->pid, visitor->since_ns);
        close(visitor->fd);
    }
    g_array_set_size(gate->waiting, 0);
}
