#include "scale/subject.h"

#include "scale/config.h"
#include "scale/pattern.h"
#include "scale/samples.h"

#include <string.h>

#define SOURCES "^(GNUmakefile|[Mm]akefile|CMakeLists.txt)$|\\.(c|cc|cpp|cxx|[fF][0-9]*)$"
#define PLAIN_RUN "OMP_NUM_THREADS={0} %s{2}"

static char *program_in(const char *folder, const char *name, const char *base)
{
    g_autofree char *absolute = g_canonicalize_filename(folder, base);
    g_autofree char *path = g_canonicalize_filename(name, absolute);

    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE)
               ? g_steal_pointer(&path)
               : NULL;
}

/* Whether the folder holds NAME or NAME.SUFFIX, or with `or_any` anything to build or run. */
static bool holds(const char *folder, const char *name, bool or_any)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        if (name && g_str_has_prefix(entry, name) && strchr(".", entry[strlen(name)]))
            return true;

        g_autofree char *program = or_any ? program_in(folder, entry, NULL) : NULL;
        if (program || (or_any && g_regex_match_simple(SOURCES, entry, G_REGEX_RAW, 0)))
            return true;
    }
    return false;
}

char *subject__file(const struct design *design, char **environment)
{
    g_auto(GStrv) folders = g_strsplit(g_environ_getenv(environment, "PATH") ?: "", ":", -1);
    char *path = program_in(".", design->program, design->folder);

    for (char **folder = folders; !path && *folder && !strchr(design->program, '/'); folder++)
        path = program_in(*folder, design->program, design->folder);
    return path;
}

static void take_arguments(struct design *design, char *const *arguments)
{
    GString *text = g_string_new(NULL);

    for (; *arguments; arguments++) {
        g_autofree char *word = pattern__quote(*arguments);

        g_string_append_printf(text, " %s", word);
    }
    g_free(design->arguments);
    design->arguments = g_string_free(text, FALSE);
}

/* hotspot always works in the current folder. But a configuration that lies with a program is for
 * that one, and `make clean` must not go off somewhere else. */
static char *choose_folder(const char *config, const char *program)
{
    g_autofree char *beside = g_path_get_dirname(config ?: ".");
    bool belongs_there =
        holds(beside, program, false) ||
        (holds(beside, NULL, true) &&
         (g_str_has_suffix(config ?: "", "/" CONFIG_NAME) || !holds(".", program, true)));

    return g_canonicalize_filename(belongs_there ? beside : ".", NULL);
}

static char *name_program(const struct design *design, const struct config *config,
                          const char *operand)
{
    g_autofree char *here = g_canonicalize_filename(".", NULL);
    g_autofree char *folder_name = g_path_get_basename(design->folder);

    if (operand && strchr(operand, '/') && !g_str_equal(here, design->folder) &&
        !g_str_has_prefix(operand, "./"))
        return g_canonicalize_filename(operand, NULL);
    return g_strdup(operand ?: config__program(config) ?: folder_name);
}

static bool override(struct design *design, const char *const *overrides, GError **error)
{
    for (; *overrides; overrides += 2) {
        if (overrides[1] && !design__set(design, overrides[0], overrides[1], error)) {
            g_prefix_error(error, "--%s: ", overrides[0]);
            return false;
        }
    }
    return true;
}

static bool choose_run(struct design *design, char **environment, GError **error)
{
    g_autofree char *file = subject__file(design, environment);
    bool is_here = design->build || holds(design->folder, design->program, false);

    if (!file && !design->build)
        return error__usage(error,
                            "'%s' is no executable file, here or in PATH; build it, describe it in "
                            "a " CONFIG_NAME ", or name a sample: " SAMPLE_NAMES,
                            design->program);
    is_here &=
        !strchr(design->program, '/') && (design->build || g_str_has_prefix(file, design->folder));
    design->run = g_strdup_printf(PLAIN_RUN, is_here ? "./" : "");
    return true;
}

static bool check_sizes(const struct design *design, const struct config *config, GError **error)
{
    if (design->sizes->len || !design__needs_sizes(design))
        return true;
    if (!config)
        return error__usage(error, "{size} has no value; add --sizes, such as --sizes 100,200,400");
    error__usage(error, "the command takes a size, but there is none; add range = first,last,step");
    return config__blame(config, "run", error);
}

/* A sample gives way to the user's own program of that name. */
static bool use_sample(struct design *design, const char *scratch, GError **error)
{
    g_autofree char *folder_name = g_path_get_basename(design->folder);

    if (!samples__has(design->program) || holds(design->folder, design->program, false) ||
        (g_str_equal(folder_name, design->program) && holds(design->folder, NULL, true)))
        return true;
    g_free(design->folder);
    design->folder = g_strdup(scratch);
    return samples__unpack(design, error);
}

static bool complete(struct design *design, const struct request *request,
                     const struct config *config, char **environment, GError **error)
{
    /* A file that merely lies here describes the user's program, not our sample. */
    if (g_str_equal(design->folder, request->scratch) && !request->config)
        config = NULL;
    return (!config || config__apply(config, design, error)) &&
           override(design, request->overrides, error) &&
           (design->run || choose_run(design, environment, error)) &&
           check_sizes(design, config, error);
}

/* The caller owns the result, which is NULL if there is no configuration. */
static char *find_config(const struct request *request, const char **operand)
{
    g_autofree char *inside = *operand ? g_build_filename(*operand, CONFIG_NAME, NULL) : NULL;

    if (request->config)
        return g_strdup(request->config);
    if (inside && g_file_test(inside, G_FILE_TEST_EXISTS)) {
        *operand = NULL;
        return g_steal_pointer(&inside);
    }
    return g_file_test(CONFIG_NAME, G_FILE_TEST_EXISTS) ? g_strdup(CONFIG_NAME) : NULL;
}

struct design *subject__find(const struct request *request, char **environment, GError **error)
{
    const char *operand = request->operands[0];
    g_autofree char *path = find_config(request, &operand);
    struct config *config = path ? config__read(path, error) : NULL;

    if (!path && !operand)
        error__usage(error, "scale: there is no " CONFIG_NAME " here; name a program, or one of "
                            "the samples " SAMPLE_NAMES);
    if (path ? !config : !operand)
        return NULL;

    struct design *design = design__new();
    design->folder = choose_folder(path, operand ?: config__program(config));
    design->program = name_program(design, config, operand);
    if (request->operands[0])
        take_arguments(design, request->operands + 1);
    if ((operand && !use_sample(design, request->scratch, error)) ||
        !complete(design, request, config, environment, error))
        design__free(g_steal_pointer(&design));
    config__free(config);
    return design;
}
