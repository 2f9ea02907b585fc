#include "scale/design.h"

#include "base/number.h"
#include "base/order.h"
#include "scale/pattern.h"

#include <inttypes.h>
#include <string.h>

#define DEFAULT_COUNT 8
#define DEFAULT_TIMEOUT_S 600
#define DEFAULT_LEVEL "-O3"
#define LARGEST_SIZE 1000000000000000 /* a double holds it exactly */

static const char *const commands[] = {"build", "clean", "run", NULL};
static const char *const settings[] = {"range", "cflags",  "count",   "sizes",    "threads",
                                       "cores", "timeout", "program", "baseline", NULL};

struct design *design__new(void)
{
    struct design *design = g_new(struct design, 1);

    *design = (struct design){
        .arguments = g_strdup(""),
        .sizes = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        .threads = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        .count = DEFAULT_COUNT,
        .timeout_s = DEFAULT_TIMEOUT_S,
    };
    return design;
}

void design__free(struct design *design)
{
    if (!design)
        return;

    char *texts[] = {design->program, design->arguments, design->folder, design->build,
                     design->clean,   design->run,       design->cflags};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_array_unref(design->sizes);
    g_array_unref(design->threads);
    g_free(design);
}

bool design__is_command(const char *key)
{
    return g_strv_contains(commands, key);
}

bool design__has_key(const char *key)
{
    return design__is_command(key) || g_strv_contains(settings, key);
}

static bool read_number(const char *text, uint64_t most, uint64_t *number, GError **error)
{
    return g_ascii_string_to_unsigned(text, 10, 1, most, number, NULL) ||
           error__usage(error, "'%.40s' is not a whole number from 1 to %" PRIu64, text, most);
}

static bool set_count(unsigned *count, const char *text, unsigned most, GError **error)
{
    uint64_t number;

    if (!read_number(text, most, &number, error))
        return false;
    *count = number;
    return true;
}

static bool read_numbers(GArray *numbers, const char *text, uint64_t most, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text, ", \t\n", -1);
    uint64_t number;

    g_array_set_size(numbers, 0);
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        if (!read_number(*word, most, &number, error))
            return false;
        g_array_append_val(numbers, number);
    }
    return (numbers->len && numbers->len <= DESIGN_MOST_POINTS) ||
           error__usage(error, "give from 1 to %d numbers, parted by commas", DESIGN_MOST_POINTS);
}

static bool set_list(GArray *list, const char *text, uint64_t most, GError **error)
{
    if (!read_numbers(list, text, most, error))
        return false;
    g_array_sort(list, order__by_uint64);
    for (guint i = list->len - 1; i > 0; i--)
        if (g_array_index(list, uint64_t, i) == g_array_index(list, uint64_t, i - 1))
            g_array_remove_index(list, i);
    return true;
}

static bool set_range(GArray *sizes, const char *text, GError **error)
{
    if (!read_numbers(sizes, text, LARGEST_SIZE, error))
        return false;
    if (sizes->len != 3)
        return error__usage(error, "write first,last,step, such as 1024,2048,256");

    const uint64_t *given = (uint64_t *)sizes->data;
    uint64_t first = given[0], last = given[1], step = given[2];

    if (last < first)
        return error__usage(error, "the last size is below the first; write first,last,step");
    if ((last - first) / step >= DESIGN_MOST_POINTS)
        return error__usage(error, "that is more than %d sizes; take a larger step",
                            DESIGN_MOST_POINTS);
    g_array_set_size(sizes, 0);
    for (uint64_t size = first; size <= last; size += step)
        g_array_append_val(sizes, size);
    return true;
}

static bool set_text(char **text, const char *value)
{
    g_free(*text);
    *text = *value ? g_strdup(value) : NULL;
    return true;
}

static bool set_baseline(struct design *design, const char *text, GError **error)
{
    static const char *const names[] = {"full", "quick", "none"};

    for (design->baseline = 0; design->baseline < G_N_ELEMENTS(names); design->baseline++)
        if (!g_ascii_strcasecmp(text, names[design->baseline]))
            return true;
    return error__usage(error, "'%.40s' is not known; write full, quick or none", text);
}

bool design__set(struct design *design, const char *key, const char *value, GError **error)
{
    if (g_str_equal(key, "range"))
        return set_range(design->sizes, value, error);
    if (g_str_equal(key, "sizes"))
        return set_list(design->sizes, value, LARGEST_SIZE, error);
    if (g_str_equal(key, "threads"))
        return set_list(design->threads, value, DESIGN_MOST_THREADS, error);
    if (g_str_equal(key, "count"))
        return set_count(&design->count, value, DESIGN_MOST_RUNS, error);
    if (g_str_equal(key, "cores"))
        return set_count(&design->cores, value, DESIGN_MOST_THREADS, error);
    if (g_str_equal(key, "timeout"))
        return number__seconds(value, "the limit", &design->timeout_s, error) &&
               (design->timeout_s > 0 || error__usage(error, "give a time above 0"));
    if (g_str_equal(key, "baseline"))
        return set_baseline(design, value, error);
    if (g_str_equal(key, "cflags"))
        return set_text(&design->cflags, value);
    if (g_str_equal(key, "program"))
        return set_text(&design->program, value);
    if (g_str_equal(key, "clean"))
        return set_text(&design->clean, value);
    if (g_str_equal(key, "build"))
        return pattern__check(value, pattern_of_build, error) && set_text(&design->build, value);
    if (g_str_equal(key, "run"))
        return (*value || error__usage(error, "the command is missing; write one after the =")) &&
               pattern__check(value, pattern_of_run, error) && set_text(&design->run, value);
    return error__usage(error, "there is no such key; hotspot's are range, cflags, build, clean, "
                               "run and count");
}

bool design__needs_sizes(const struct design *design)
{
    return pattern__uses(design->run, pattern_of_run, PATTERN_SIZE) ||
           strstr(design->arguments, "{size}");
}

char *design__flags(const struct design *design, const char *level)
{
    g_auto(GStrv) words = g_strsplit_set(design->cflags ?: "", " \t\n", -1);
    GString *flags = g_string_new(NULL);
    bool has_level = false, has_debug = false;

    for (char **word = words; *word; word++) {
        bool is_level = g_str_has_prefix(*word, "-O");

        if (!**word || (is_level && level))
            continue;
        has_level |= is_level;
        has_debug |= g_regex_match_simple("^-g(gdb)?[0-3]?$", *word, G_REGEX_RAW, 0);
        g_string_append_printf(flags, "%s ", *word);
    }
    if (!has_level)
        g_string_append_printf(flags, "%s ", level ?: DEFAULT_LEVEL);
    if (!has_debug)
        g_string_append(flags, "-g");
    return g_strchomp(g_string_free(flags, FALSE));
}

char *design__build_command(const struct design *design, const char *flags)
{
    return pattern__fill(design->build, pattern_of_build, &flags);
}

char *design__run_command(const struct design *design, unsigned threads, uint64_t size)
{
    g_autofree char *thread_text = g_strdup_printf("%u", threads);
    g_autofree char *size_text = g_strdup_printf("%" PRIu64, size);
    g_autofree char *name = pattern__quote(design->program);
    g_autoptr(GString) program = g_string_new(design->arguments);

    g_string_replace(program, "{threads}", thread_text, 0);
    g_string_replace(program, "{size}", size_text, 0);
    g_string_prepend(program, name);

    const char *values[] = {thread_text, size_text, program->str};
    g_autofree char *filled = pattern__fill(design->run, pattern_of_run, values);
    GString *command = g_string_new(NULL);

    if (!pattern__uses(design->run, pattern_of_run, PATTERN_THREADS))
        g_string_append_printf(command, "export OMP_NUM_THREADS=%s; ", thread_text);
    if (size && !pattern__uses(design->run, pattern_of_run, PATTERN_SIZE))
        g_string_append_printf(command, "export N=%s; ", size_text);
    return g_string_free(g_string_append(command, filled), FALSE);
}
