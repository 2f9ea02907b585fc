#include "base/descriptor.h"
#include "cli/commands.h"

#include "base/text.h"

#include <errno.h>
#include <inttypes.h>

struct listing {
    struct catalog *catalog;
    GPtrArray *files;
    enum returns returns;
    enum backend backend;
};

static void print_text(const char *text, char end)
{
    g_autofree char *safe = text__printable(text);

    printf("%s%c", safe, end);
}

static void add_file(struct listing *listing, struct file *file)
{
    if (!g_ptr_array_find(listing->files, file, NULL))
        g_ptr_array_add(listing->files, file);
}

static bool add_library(struct listing *listing, const char *path, GError **error)
{
    g_autofree char *real = realpath(path, NULL);
    int fd = descriptor__open_regular(path);

    if (fd < 0)
        return error__fail(error, "cannot read %s: %s", path,
                           fd == -EINVAL ? "it is not a regular file" : g_strerror(-fd));

    struct file *file = catalog__opened_file(listing->catalog, fd, real ? real : path, "/");
    add_file(listing, file);
    return !file->fault || error__fail(error, "%s", file->fault->message);
}

static bool add_process(struct listing *listing, int pid, GError **error)
{
    int tid = proc__live_thread(pid);
    g_autoptr(GArray) mappings = tid ? proc__code_mappings(tid) : NULL;

    if (!tid)
        return error__fail(error, "no such process: %d", pid);
    if (!mappings)
        return error__fail(error, "no privilege to see the libraries of process %d: use sudo", pid);
    for (unsigned i = 0; i < mappings->len; i++) {
        const struct code_mapping *mapping = &g_array_index(mappings, struct code_mapping, i);

        if (!proc__is_file(mapping))
            continue;

        struct file *file =
            catalog__mapped_file(listing->catalog, tid, mapping, UINT64_MAX, ANY_OWNER);
        if (file)
            add_file(listing, file);
        else
            error__print("warning: cannot read %s: %s", mapping->path, g_strerror(errno));
    }
    return true;
}

static const char *how_returns_are_seen(const struct listing *listing,
                                        const struct target_routine *routine, bool hazard)
{
    if (listing->returns == RETURNS_NONE)
        return "none";
    if (routine__takes_uretprobe(routine, listing->returns, listing->backend) &&
        !(hazard && listing->returns == RETURNS_AUTO))
        return "uretprobe";

    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(struct site));
    return plan__returns(routine->file->binary, routine->plan, sites) ? "instruction"
                                                                      : "instruction+caller";
}

static void print_routine(const struct listing *listing, const struct target_routine *routine,
                          bool hazard)
{
    const char *returns = how_returns_are_seen(listing, routine, hazard);

    for (unsigned i = 0; i < routine->plan->bodies->len; i++) {
        const struct body *body = &g_array_index(routine->plan->bodies, struct body, i);

        print_text(routine->plan->name, '\t');
        print_text(routine->file->path, '\t');
        printf("0x%" PRIx64 "+%" PRIu64 "\t%s\t%s\n", body->start, body->entry.offset - body->start,
               body->entry.emulated ? "emulated" : "single-stepped", returns);
    }
}

static bool print_listing(const struct listing *listing, const struct run *run,
                          const struct targets *targets, GError **error)
{
    const GPtrArray *routines = catalog__routines(listing->catalog);
    g_autoptr(GPtrArray) missing = targets__missing(targets);
    bool hazard = false;

    for (unsigned i = 0; routines->len && i < listing->files->len; i++) {
        const struct file *file = listing->files->pdata[i];

        if (file->traits.hazard && listing->returns == RETURNS_AUTO)
            error__print("no uretprobes: %s %s", file->path, file->traits.hazard);
        hazard |= file->traits.hazard != NULL;
    }
    for (unsigned i = 0; i < routines->len; i++)
        print_routine(listing, routines->pdata[i], hazard);
    for (unsigned i = 0; i < run->notes->len; i++)
        error__print("%s", (char *)run->notes->pdata[i]);
    for (unsigned i = 0; i < missing->len; i++)
        error__print("warning: %s", (char *)missing->pdata[i]);

    g_autofree char *description = targets__describe(targets);
    return routines->len ||
           error__fail(error, "nothing to probe: no target is defined there (%s)", description);
}

/* Without privilege the kernel cannot be asked, so the best case is shown. */
static enum backend likely_backend(const struct options *options)
{
    if (options->backend != BACKEND_AUTO)
        return options->backend;
    return features__check_privileges(NULL) ? features__best_backend() : BACKEND_SESSION;
}

static bool list_sites(const struct options *options, const struct invoker *invoker,
                       struct targets *targets, GError **error)
{
    struct profile *scratch = profile__new();
    struct run *run = profile__add_run(scratch);
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    struct listing listing = {catalog__new(targets, run, NULL), files, options->returns,
                              likely_backend(options)};
    bool done = true;

    for (unsigned i = 0; done && i < options->pids->len; i++)
        done = add_process(&listing, g_array_index(options->pids, int, i), error);
    invoker__assume(invoker);
    for (char **path = options->operands; done && *path; path++)
        done = add_library(&listing, *path, error);
    invoker__resign(invoker);
    done = done && print_listing(&listing, run, targets, error);
    catalog__free(listing.catalog);
    profile__free(scratch);
    return done;
}

int command__list(const struct options *options, const struct invoker *invoker, GError **error)
{
    struct targets *targets = options__targets(options, invoker, error);
    bool done = targets;

    if (done && (options->pids->len || *options->operands)) {
        done = list_sites(options, invoker, targets, error);
    } else if (done) {
        g_autoptr(GPtrArray) names = targets__expand(targets);

        for (unsigned i = 0; i < names->len; i++)
            print_text(names->pdata[i], '\n');
    }
    g_clear_pointer(&targets, targets__free);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
