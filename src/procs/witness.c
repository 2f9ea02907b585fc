#include "procs/witness.h"

#include "base/clock.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A scheduler signals a job's processes one after another. */
#define PATIENCE_MS 20

static void stand_by(int channel)
{
    const struct timespec patience = {.tv_nsec = PATIENCE_MS * MILLISECOND};
    unsigned char number;
    sigset_t set;

    sigfillset(&set);
    sigprocmask(SIG_BLOCK, &set, NULL);
    prctl(PR_SET_NAME, "peak-witness");
    dup2(channel, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    while (read(STDIN_FILENO, &number, 1) == 1) {
        sigemptyset(&set);
        sigaddset(&set, number);

        bool seen = sigtimedwait(&set, NULL, &patience) > 0;
        send(STDIN_FILENO, &seen, 1, MSG_NOSIGNAL);
    }
}

int witness__start(void)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return -1;

    int go_between = fork();
    if (!go_between) {
        if (!fork())
            stand_by(ends[1]);
        _exit(0);
    }
    close(ends[1]);
    if (go_between > 0)
        waitpid(go_between, NULL, 0);
    return ends[0];
}

bool witness__saw(int witness, int signal)
{
    struct pollfd answer = {witness, POLLIN, 0};
    unsigned char number = signal;
    bool seen = false;

    while (recv(witness, &seen, 1, MSG_DONTWAIT) == 1) /* an answer that came too late */
        continue;
    return send(witness, &number, 1, MSG_NOSIGNAL | MSG_DONTWAIT) == 1 &&
           poll(&answer, 1, 5 * PATIENCE_MS) > 0 && read(witness, &seen, 1) == 1 && seen;
}
