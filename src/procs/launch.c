#include "procs/launch.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define DYNAMIC_LOADER "/lib64/ld-linux-x86-64.so.2"
#define MAX_WORDS 256

enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128,
};

static G_NORETURN void run_child(int channel, char **command, char **environment,
                                 const struct invoker *invoker)
{
    char go;

    if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) != 1)
        _exit(EXIT_BEFORE_COMMAND);
    invoker__become(invoker);
    environ = environment;
    execvp(command[0], command);

    int cause = errno;
    error__print("cannot run %s: %s", command[0],
                 cause == ENOENT && !strchr(command[0], '/') ? "command not found"
                                                             : g_strerror(cause));
    send(channel, &go, 1, MSG_NOSIGNAL);
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

bool launch__prepare(struct launch *launch, char **command, char **environment,
                     const struct invoker *invoker, GError **error)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) || (launch->pid = fork()) < 0)
        return error__fail(error, "cannot start %s: %s", command[0], g_strerror(errno));
    if (!launch->pid) {
        close(ends[0]);
        run_child(ends[1], command, environment, invoker);
    }
    close(ends[1]);
    launch->channel = ends[0];
    return true;
}

bool launch__start(struct launch *launch)
{
    char byte = 0;

    /* A successful exec closes the child's end without a word. */
    bool started = send(launch->channel, &byte, 1, MSG_NOSIGNAL) == 1 &&
                   TEMP_FAILURE_RETRY(read(launch->channel, &byte, 1)) == 0;
    close(launch->channel);
    return started;
}

void launch__cancel(struct launch *launch)
{
    close(launch->channel);
    waitpid(launch->pid, NULL, 0);
}

bool launch__reap(const struct launch *launch, int *status)
{
    int raw;

    if (waitpid(launch->pid, &raw, WNOHANG) != launch->pid)
        return false;
    *status = WIFSIGNALED(raw) ? EXIT_SIGNAL_BASE + WTERMSIG(raw) : WEXITSTATUS(raw);
    return true;
}

static void add_program(GPtrArray *programs, const char *word, char **folders)
{
    static char *here[] = {"", NULL};

    for (char **folder = strchr(word, '/') ? here : folders; *word && *folder; folder++) {
        g_autofree char *path = g_build_filename(*folder, word, NULL);

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !eaccess(path, X_OK)) {
            g_ptr_array_add(programs, g_steal_pointer(&path));
            return;
        }
    }
}

GPtrArray *launch__programs(char **command, char **environment)
{
    const char *search = g_environ_getenv(environment, "PATH");
    g_auto(GStrv) folders = g_strsplit(search ? search : "/bin:/usr/bin", ":", 0);
    g_autofree char *line = g_strjoinv(" ", command + 1);
    g_auto(GStrv) words = g_strsplit_set(line, " \t\n;&|()<>'\"`", MAX_WORDS);
    GPtrArray *programs = g_ptr_array_new_with_free_func(g_free);

    add_program(programs, command[0], folders);
    for (char **word = words; *word; word++)
        add_program(programs, *word, folders);
    return programs;
}

static void become_invoker(void *invoker)
{
    invoker__become(invoker);
}

GPtrArray *launch__libraries(const char *program, char **environment, const struct invoker *invoker)
{
    g_autofree char *absolute = g_canonicalize_filename(program, NULL);
    char *command[] = {DYNAMIC_LOADER, "--list", absolute, NULL};
    GPtrArray *libraries = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *listing = NULL;

    if (!g_spawn_sync(NULL, command, environment, G_SPAWN_STDERR_TO_DEV_NULL, become_invoker,
                      (void *)invoker, &listing, NULL, NULL, NULL))
        return libraries;

    /* Each line reads "NAME => PATH (ADDRESS)". */
    g_auto(GStrv) lines = g_strsplit(listing, "\n", 0);
    for (char **line = lines; *line; line++) {
        const char *arrow = strstr(*line, " => "), *end = g_strrstr(*line, " (0x");

        if (arrow && end > arrow + 4)
            g_ptr_array_add(libraries, g_strndup(arrow + 4, end - arrow - 4));
    }
    return libraries;
}
