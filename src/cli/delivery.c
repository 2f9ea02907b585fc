#include "cli/delivery.h"

#include "profile/store.h"

bool delivery__check(const struct options *options, const struct invoker *invoker, GError **error)
{
    invoker__assume(invoker);
    bool writable = !options->output || profile__can_save(options->output, error);
    invoker__resign(invoker);
    return writable;
}

bool delivery__make(const struct profile *profile, const struct options *options,
                    const struct invoker *invoker, FILE *stream)
{
    static char buffer[BUFSIZ];
    struct report_options report = options->report;
    g_autoptr(GError) save_error = NULL;
    g_autoptr(GError) print_error = NULL;

    /* Saving comes first, since a reader of the report can block or go away. */
    invoker__assume(invoker);
    if (options->output)
        profile__save(profile, options->output, &save_error);
    invoker__resign(invoker);

    report.width = report__width(stream);
    setvbuf(stream, buffer, _IOFBF, sizeof(buffer));
    report__write(profile, &report, stream, &print_error);
    fflush(stream);
    if (save_error)
        error__print("%s", save_error->message);
    if (print_error)
        error__print("%s", print_error->message);
    fflush(stderr);
    return !save_error && !print_error;
}
