/* The input is read as a target file, a list and a number, and its lines are matched as symbols. */
#include "base/number.h"
#include "targets/settings.h"

#include <math.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void add_as_file(struct targets *targets, const uint8_t *data, size_t size)
{
    int file = memfd_create("targets", 0);
    g_autofree char *path = g_strdup_printf("/dev/fd/%d", file);
    g_autoptr(GError) error = NULL;
    ssize_t written = write(file, data, size);

    g_assert(written == (ssize_t)size);
    bool added = targets__add_file(targets, path, "-f", &error);
    g_assert(added == (error == NULL));
    close(file);
}

static void match_lines(struct targets *targets, const char *text)
{
    g_auto(GStrv) symbols = g_strsplit(text, "\n", 0);

    for (char **symbol = symbols; *symbol; symbol++) {
        struct group_member member;
        struct target_match match;
        bool in_group = groups__find(*symbol, &member);

        if (targets__match(targets, "/lib/libx.so.1", NULL, *symbol, &match)) {
            g_assert(match.named || in_group);
            g_free(match.name);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    struct targets *targets = targets__new();
    double number;

    add_as_file(targets, data, size);
    targets__add_names(targets, text, "-t", NULL);
    targets__add_groups(targets, text, "-g", NULL);
    match_lines(targets, text);
    g_ptr_array_unref(targets__expand(targets));
    /* It walks all the groups, which would take nearly all of the time. */
    if (size % 32 == 0)
        g_ptr_array_unref(targets__missing(targets));

    g_autofree char *description = targets__describe(targets);
    g_assert(g_utf8_validate(description, -1, NULL));
    targets__free(targets);

    if (number__seconds(text, "--cost", &number, NULL))
        g_assert(isfinite(number) && number >= 0);
    if (number__percent(text, "--overhead", &number, NULL))
        g_assert(number > 0 && number <= 100);
    return 0;
}
