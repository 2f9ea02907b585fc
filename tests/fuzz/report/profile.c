/* The input is read as a profile. What is accepted must print in every format, and save again. */
#include "profile/store.h"
#include "report/print.h"

#include <jansson.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_reports(const struct profile *profile, const char *json, int width)
{
    g_autofree char *text = print_with(profile, "text", width, width % 2);
    g_autofree char *csv = print(profile, "csv");
    json_auto_t *parsed = json_loads(json, JSON_REJECT_DUPLICATES, NULL);

    g_assert(widest_line(text) > 0 && widest_line(text) <= width);
    g_assert(widest_line(csv) > 0);
    g_assert(parsed);

    struct report_options as_xml = {.format = report__format("ipm-xml", NULL)};
    FILE *nowhere = fopen("/dev/null", "w");
    report__write(profile, &as_xml, nowhere, NULL); /* which refuses most profiles */
    report__write(profile, &(struct report_options){.format = report__format("timeline", NULL)},
                  nowhere, NULL);
    fclose(nowhere);
    g_free(print(profile, "html"));
}

static void check_profile(struct profile *profile, int file, const char *path, int width)
{
    g_autofree char *json = print(profile, "json");

    check_reports(profile, json, width);

    bool saved = ftruncate(file, 0) == 0 && profile__save(profile, path, NULL);
    g_assert(saved);

    struct profile *copy = profile__load_packed(path, NULL);
    g_assert(copy);

    g_autofree char *again = print(copy, "json");
    g_assert(strcmp(json, again) == 0);
    g_autofree char *compared = print_diff(profile, copy, "text", width);
    g_assert(widest_line(compared) > 0 && widest_line(compared) <= width);
    profile__merge(profile, copy);
    g_free(print(profile, "text"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int file = memfd_create("profile", 0);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    g_autoptr(GError) error = NULL;
    ssize_t written = write(file, data, size);
    struct profile *profile = profile__load(path, &error);

    g_assert(written == (ssize_t)size && !profile != !error);
    if (profile)
        check_profile(profile, file, path, 60 + (int)(size % 40));
    profile__free(profile);
    close(file);
    return 0;
}
