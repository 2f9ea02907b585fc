/* What the tests of this folder share: files to open, and fixtures built on the spot. */
#pragma once

#include "sites/plan.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define LIBRARIES "/usr/lib/x86_64-linux-gnu/"
#define OPENBLAS_BLAS LIBRARIES "openblas-pthread/libblas.so.3"
#define OPENBLAS_MAIN LIBRARIES "openblas-pthread/libopenblas.so.0"
#define REFERENCE_BLAS LIBRARIES "blas/libblas.so.3"
#define FFTW LIBRARIES "libfftw3.so.3"

static inline void require_file(const char *path)
{
    if (access(path, R_OK) == 0)
        return;
    print_message("SKIPPED: %s is not installed\n", path);
    skip();
}

/* Runs a shell command that must succeed. The caller frees its output. */
G_GNUC_PRINTF(1, 2) static inline char *shell(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    char *argv[] = {"/bin/sh", "-ec", command, NULL};
    char *output = NULL;
    int status = -1;

    if (!g_spawn_sync(NULL, argv, NULL, 0, NULL, NULL, &output, NULL, &status, NULL) || status)
        fail_msg("failed: %s", command);
    return output;
}

#define RUN(...) g_free(shell(__VA_ARGS__))

/* Tests and their commands then work in an empty directory, and find their sources in $FIXTURES. */
static inline int enter_scratch(void **state)
{
    g_autofree char *fixtures = g_canonicalize_filename("tests/unit/sites/fixtures", NULL);

    g_setenv("FIXTURES", fixtures, TRUE);
    *state = g_dir_make_tmp("peak-bpf-sites-XXXXXX", NULL);
    return *state ? chdir(*state) : -1;
}

static inline int leave_scratch(void **state)
{
    RUN("rm -r '%s'", (char *)*state);
    g_free(*state);
    return 0;
}

typedef struct {
    int fd;
    struct binary *binary;
    GPtrArray *plans;
} planned_file;

static inline void planned_file__clear(planned_file *file)
{
    g_ptr_array_unref(file->plans);
    binary__close(file->binary);
    close(file->fd);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(planned_file, planned_file__clear)

/* `known_as` is the path under `root`. With no `names`, the targets are the default groups. */
static inline planned_file plan_under(const char *path, const char *known_as, const char *root,
                                      const char *names)
{
    planned_file file = {.fd = open(path, O_RDONLY | O_CLOEXEC)};
    struct targets *targets = targets__new();
    GError *error = NULL;

    file.binary = binary__open(file.fd, known_as, root, &error);
    if (!file.binary)
        fail_msg("%s", error->message);
    if (names)
        assert_true(targets__add_names(targets, names, "-t", NULL));
    else
        targets__add_default_groups(targets);
    file.plans = plan__routines(file.binary, targets);
    targets__free(targets);
    return file;
}

static inline planned_file plan_file(const char *path, const char *names)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);

    require_file(path);
    return plan_under(path, absolute, "/", names);
}

static inline const struct routine_plan *plan_named(const planned_file *file, const char *name)
{
    for (guint i = 0; i < file->plans->len; i++) {
        const struct routine_plan *plan = file->plans->pdata[i];

        if (strcmp(plan->name, name) == 0)
            return plan;
    }
    fail_msg("no plan for %s", name);
    abort();
}

static inline const struct body *body_of(const struct routine_plan *plan, guint index)
{
    assert_true(index < plan->bodies->len);
    return &g_array_index(plan->bodies, struct body, index);
}
