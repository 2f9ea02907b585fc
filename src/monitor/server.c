#include "monitor/server.h"

#include "monitor/channel.h"
#include "monitor/http.h"
#include "monitor/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <poll.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_USER "nobody"
#define RESTART_MS 1000
#define STOP_MS 2000

/* The child's only descriptors, after the standard ones. */
enum {
    LISTENER = STDERR_FILENO + 1,
    CHANNEL,
    SPARE,
};

struct server {
    int pid; /* 0 once it has been waited for */
    int channel;
    char *address;
};

struct identity {
    uid_t uid;
    gid_t gid;
};

static bool find_user(const char *user, struct identity *identity, GError **error)
{
    const char *name = user ?: DEFAULT_USER;
    const struct passwd *entry = getpwnam(name);
    guint64 number = 0;

    if (!user && geteuid()) {
        *identity = (struct identity){geteuid(), getegid()};
        return true;
    }
    if (!entry && !g_ascii_string_to_unsigned(name, 10, 0, G_MAXUINT32 - 1, &number, NULL))
        return error__usage(error, "--serve-as: there is no user '%s'; name one that exists", name);
    entry = entry ?: getpwuid(number);
    *identity =
        entry ? (struct identity){entry->pw_uid, entry->pw_gid} : (struct identity){number, number};
    return (identity->uid && identity->gid) ||
           error__usage(error, "--serve-as: '%s' is root or in its group; name a user who is not",
                        name);
}

/* Returns 0 or an errno. */
static int drop_privilege(struct identity user)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};

    /* This takes CAP_SETPCAP. Without it, no_new_privs keeps the set from being of any use. */
    for (int capability = 0; !prctl(PR_CAPBSET_DROP, capability);)
        capability++;
    if ((user.uid != geteuid() && setgroups(0, NULL)) || setresgid(user.gid, user.gid, user.gid) ||
        setresuid(user.uid, user.uid, user.uid) || syscall(SYS_capset, &header, none) ||
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_DUMPABLE, 0))
        return errno;
    return 0;
}

/* Returns false if they could not be put in place. */
static bool keep_only(int listener, int channel)
{
    int nothing = open("/dev/null", O_RDWR);

    listener = fcntl(listener, F_DUPFD, SPARE);
    channel = fcntl(channel, F_DUPFD, SPARE);

    bool kept = dup2(nothing, STDIN_FILENO) >= 0 && dup2(nothing, STDOUT_FILENO) >= 0 &&
                dup2(listener, LISTENER) >= 0 && dup2(channel, CHANNEL) >= 0;
    closefrom(SPARE);
    return kept;
}

static _Noreturn void serve(int parent)
{
    static const struct rlimit none = {0, 0};

    prctl(PR_SET_NAME, "peak-bpf-http");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_NPROC, &none);
    setrlimit(RLIMIT_FSIZE, &none);
    /* It may be a terminal, or a file that only root should write. */
    dup2(STDOUT_FILENO, STDERR_FILENO);
    _exit(getppid() == parent && http__serve(LISTENER, CHANNEL) ? EXIT_SUCCESS : EXIT_FAILURE);
}

static _Noreturn void keep_serving(void)
{
    struct pollfd closed = {CHANNEL, POLLRDHUP, 0};
    int parent = getpid(), status = 0;

    do {
        int pid = fork();

        if (!pid)
            serve(parent);
        if (pid > 0)
            waitpid(pid, &status, 0);
        if (poll(&closed, 1, 0))
            break;
        error__print("the web server %s; starting it again", pid < 0 ? "could not be forked"
                                                             : WIFSIGNALED(status)
                                                                 ? "was killed by a signal"
                                                                 : "has failed");
    } while (!poll(&closed, 1, RESTART_MS));
    _exit(EXIT_SUCCESS);
}

static _Noreturn void run_child(int listener, int channel, struct identity user)
{
    if (!keep_only(listener, channel) || chdir("/"))
        _exit(EXIT_FAILURE);
    prctl(PR_SET_NAME, "peak-bpf-keep");
    /* A signal to all of the monitor's processes is for the monitor to act on. */
    setsid();
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);

    int cause = drop_privilege(user);
    if (write(CHANNEL, &cause, sizeof(cause)) != sizeof(cause) || cause)
        _exit(EXIT_FAILURE);
    keep_serving();
}

/* Returns 0 once the child has given up its privilege, or an errno. */
static int fork_child(struct server *server, int listener, struct identity user)
{
    int ends[2], cause = ECHILD;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return errno;
    signal(SIGCHLD, SIG_DFL);
    server->channel = ends[0];

    int pid = fork();
    if (!pid)
        run_child(listener, ends[1], user);
    if (pid < 0)
        cause = errno;
    close(ends[1]);
    server->pid = MAX(pid, 0);
    if (read(server->channel, &cause, sizeof(cause)) < 0)
        cause = errno;
    shutdown(server->channel, SHUT_RD);
    return cause;
}

struct server *server__start(const char *address, const char *user, GError **error)
{
    struct identity identity = {0};
    int listener = find_user(user, &identity, error) ? listener__open(address, error) : -1;

    if (listener < 0)
        return NULL;

    struct server *server = g_new(struct server, 1);
    *server = (struct server){0, -1, listener__name(listener)};

    int cause = fork_child(server, listener, identity);
    close(listener);
    if (!cause)
        return server;
    error__fail(error,
                "cannot start the web server as user %u: %s; run as root, with CAP_SETUID and "
                "CAP_SETGID",
                identity.uid, g_strerror(cause));
    server__stop(server);
    return NULL;
}

void server__stop(struct server *server)
{
    if (!server)
        return;

    int ended = server->pid ? (int)syscall(SYS_pidfd_open, server->pid, 0) : -1;
    if (server->channel >= 0)
        close(server->channel);
    if (ended >= 0) {
        if (poll(&(struct pollfd){ended, POLLIN, 0}, 1, STOP_MS) > 0 || !kill(server->pid, SIGKILL))
            waitpid(server->pid, NULL, 0);
        close(ended);
    }
    g_free(server->address);
    g_free(server);
}

const char *server__address(const struct server *server)
{
    return server->address;
}

void server__publish(struct server *server, GBytes *page)
{
    channel__send(server->channel, page);
}

bool server__check(struct server *server, GError **error)
{
    if (server->pid && !waitpid(server->pid, NULL, WNOHANG))
        return true;
    server->pid = 0;
    return error__fail(error, "the process that keeps the web server running was killed; start "
                              "the monitor again");
}
