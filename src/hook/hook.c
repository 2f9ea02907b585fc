/* An LD_AUDIT library that holds a process until its new libraries are probed. It runs inside the
 * job, so it uses no libc, allocates nothing and gives up at the first sign of trouble. */
#include "handshake.h"

#include <link.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>

#define MAX_GATES 4
#define POLL_MS 25
#define POLL_NS (POLL_MS * 1000000ULL)
/* After the whole machine has stalled, the pulse is old until the loader gets a turn. So the end of
 * a wait is counted in polls, and not read off the clock. */
#define LAST_POLLS 3

struct gate {
    long segment;
    uint64_t token; /* 0 once we have given up on it */
};

static struct gate gates[MAX_GATES];

static long system_call(long number, long first, long second, long third)
{
    long result;

    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(first), "S"(second), "d"(third)
                     : "rcx", "r11", "memory");
    return result;
}

static uint64_t now_ns(void)
{
    struct timespec now = {0};

    system_call(SYS_clock_gettime, CLOCK_MONOTONIC, (long)&now, 0);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* Also steps over the character that ends the number. */
static uint64_t take_number(const char **text)
{
    uint64_t number = 0;

    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (**text - '0');
    if (**text)
        ++*text;
    return number;
}

static const char *after_prefix(const char *text, const char *prefix)
{
    while (*prefix)
        if (*text++ != *prefix++)
            return 0;
    return text;
}

/* glibc hands constructors the arguments of main. */
__attribute__((constructor)) static void find_gates(int count, char **arguments, char **environment)
{
    (void)count;
    (void)arguments;
    for (; environment && *environment; environment++) {
        const char *text = after_prefix(*environment, GATE_VARIABLE "=");

        for (int i = 0; text && *text && i < MAX_GATES; i++) {
            gates[i].segment = take_number(&text);
            gates[i].token = take_number(&text);
        }
    }
}

static bool is_silent_for(const volatile struct gate_pulse *pulse, uint64_t ns)
{
    uint64_t now = now_ns();

    return now >= pulse->beat_ns + ns;
}

static bool await_answer(struct pollfd *link, const volatile struct gate_pulse *pulse)
{
    uint64_t deadline_ns = now_ns() + pulse->longest_wait_ns;

    for (int doubts = 0; doubts <= LAST_POLLS && pulse->beat_ns && now_ns() < deadline_ns;) {
        if (system_call(SYS_poll, (long)link, 1, POLL_MS) > 0)
            return true;
        doubts = is_silent_for(pulse, GATE_DEAD_NS - LAST_POLLS * POLL_NS) ? doubts + 1 : 0;
    }
    return false;
}

/* After a stall we may be first on the processor, and in the way of the next beat. */
static bool has_pulse(const volatile struct gate_pulse *pulse)
{
    if (pulse->beat_ns && is_silent_for(pulse, GATE_DEAD_NS))
        system_call(SYS_poll, 0, 0, 1);
    return !is_silent_for(pulse, GATE_DEAD_NS);
}

static bool wait_for_loader(const struct gate *gate, const volatile struct gate_pulse *pulse)
{
    struct gate_address address = {AF_UNIX, GATE_SOCKET_PREFIX, gate->token};

    if (pulse->token != gate->token || !has_pulse(pulse))
        return false;

    struct pollfd link = {
        .fd = system_call(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
        .events = POLLIN,
    };
    if (link.fd < 0)
        return false;

    bool answered = !system_call(SYS_connect, link.fd, (long)&address, sizeof(address)) &&
                    await_answer(&link, pulse);
    system_call(SYS_close, link.fd, 0, 0);
    return answered;
}

/* The loader takes a handshake as proof that the libraries mapped since the last one have not run
 * yet. So a process that misses one never shakes hands again. */
static void pass(struct gate *gate)
{
    long pulse = system_call(SYS_shmat, gate->segment, 0, SHM_RDONLY);

    if (pulse < 0 || !wait_for_loader(gate, (const void *)pulse))
        gate->token = 0;
    if (pulse >= 0)
        system_call(SYS_shmdt, pulse, 0, 0);
}

unsigned int la_version(unsigned int version)
{
    return version;
}

void la_activity(uintptr_t *cookie, unsigned int flag)
{
    (void)cookie;
    for (int i = 0; i < MAX_GATES && flag == LA_ACT_CONSISTENT; i++)
        if (gates[i].token)
            pass(&gates[i]);
}
