#include "cli/commands.h"
#include "sites/lookup.h"

#include <commit.h>
#include <errno.h>
#include <fcntl.h>

#define EXIT_USAGE 2

/* A standard stream that was closed must not become one of our descriptors. The stand-ins close on
 * exec, so a command finds its streams as we did. */
static void reserve_standard_streams(void)
{
    for (int fd = 0; fd < 3; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static int dispatch(struct options *options, GError **error)
{
    if (options->help)
        return command__help(options->command);
    if (options->version)
        return printf("peak-bpf %s (commit %s)\n", PEAK_VERSION, PEAK_COMMIT) < 0;
    if (options->command == COMMAND_DOCTOR)
        return command__doctor(options);

    struct invoker *invoker = invoker__find(error);
    int status = EXIT_FAILURE;

    if (!invoker)
        return status;
    if (options->command == COMMAND_REPORT)
        status = command__report(options, invoker, error);
    else if (options->command == COMMAND_LIST)
        status = command__list(options, invoker, error);
    else if (options->command == COMMAND_DIFF)
        status = command__diff(options, invoker, error);
    else if (options->command == COMMAND_TOP)
        status = command__top(options, invoker, error);
    else if (options->command == COMMAND_MONITOR)
        status = command__monitor(options, invoker, error);
    else if (options->command == COMMAND_ADVISE)
        status = command__advise(options, invoker, error);
    else if (options->command == COMMAND_SCALE)
        status = command__scale(options, invoker, error);
    else if (options->runs_command)
        status = command__run(options, invoker, error);
    else
        status = command__attach(options, invoker, error);
    invoker__free(invoker);
    return status;
}

int main(int count, char **arguments)
{
    g_autoptr(GError) error = NULL;
    struct options options;
    int status = EXIT_FAILURE;

    lookup__serve_if_child(count, arguments);
    reserve_standard_streams();
    if (options__parse(&options, count, arguments, &error))
        status = dispatch(&options, &error);
    if (!error && !status && !options.runs_command && (fflush(stdout) || ferror(stdout)))
        error__fail(&error, "cannot write to standard output: %s", g_strerror(errno));
    if (error) {
        error__print("%s", error->message);
        status = options.runs_command         ? EXIT_BEFORE_COMMAND
                 : error->code == ERROR_USAGE ? EXIT_USAGE
                                              : EXIT_FAILURE;
    }
    options__clear(&options);
    return status;
}
