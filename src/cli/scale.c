/* peak-bpf scale */
#include "cli/commands.h"

#include "advice/rulebook.h"
#include "base/output.h"
#include "scale/conduct.h"
#include "scale/present.h"
#include "scale/subject.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <unistd.h>

#define PAGE_NAME "report.html"
#define JSON_NAME "study.json"
#define OPEN_FOLDERS 16

static struct design *find_design(const struct options *options, const struct conduct *conduct,
                                  GError **error)
{
    g_autofree char *count = options->repeats ? g_strdup_printf("%u", options->repeats) : NULL;
    g_autofree char *limit = options->timeout_s ? g_strdup_printf("%g", options->timeout_s) : NULL;
    const char *overrides[] = {
        "threads",  options->threads,  "sizes", options->sizes, "cores",   options->cores,
        "baseline", options->baseline, "count", count,          "timeout", limit,
        NULL};
    struct request request = {options->config, options->operands, overrides, conduct->scratch};

    return subject__find(&request, invoker__environment(conduct->invoker), error);
}

static bool cannot_write(const char *path, int cause, GError **error)
{
    return error__fail(error, "cannot write %s: %s; name another directory with -o", path,
                       g_strerror(cause));
}

/* Before any work is done that could be lost. */
static bool prepare_folder(const char *folder, GError **error)
{
    static const char *const names[] = {PAGE_NAME, JSON_NAME};

    if (g_mkdir_with_parents(folder, 0777))
        return cannot_write(folder, errno, error);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(folder, names[i], NULL);
        int result = output__check(path);

        if (result)
            return cannot_write(path, -result, error);
    }
    return true;
}

static bool save(const struct analysis *analysis, const char *folder, const char *name,
                 void (*present)(const struct analysis *, FILE *), GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct output output;
    int result = output__open(&output, path);

    if (result)
        return cannot_write(path, -result, error);

    FILE *file = fdopen(fcntl(output.fd, F_DUPFD_CLOEXEC, 0), "w");
    if (file)
        present(analysis, file);
    if (!file || (ferror(file) | fclose(file))) {
        result = -(errno ?: EIO);
        output__discard(&output);
    } else {
        result = output__commit(&output);
    }
    return !result || cannot_write(path, -result, error);
}

/* The files come first, since Ctrl-C also ends whatever reads our output. */
static bool report(struct study *study, const char *folder, GError **error)
{
    struct analysis *analysis = analysis__new(study);
    bool is_saved = save(analysis, folder, JSON_NAME, present__json, error) &&
                    save(analysis, folder, PAGE_NAME, present__html, error);

    present__text(analysis, report__width(stdout), stdout);
    fflush(stdout);
    analysis__free(analysis);
    if (is_saved)
        error__print("wrote " PAGE_NAME " and " JSON_NAME " in %s", folder);
    return is_saved;
}

static bool conclude(struct study *study, const char *folder, GError **error)
{
    if (!study->trials->len)
        return error__fail(error, "there is nothing to report: %s",
                           study->interruption ? "no timed run had ended yet"
                                               : "no run succeeded; mend the command above");
    if (!report(study, folder, error))
        return false;
    if (study->failures->len)
        return error__fail(error, "some builds or runs failed; the report lists them");
    return !study->interruption || study->interruption == SIGINT ||
           error__fail(error, "the study was cut short: %s", g_strsignal(study->interruption));
}

static bool run_study(const struct options *options, struct conduct *conduct, GError **error)
{
    struct design *design = find_design(options, conduct, error);

    if (!design)
        return false;

    g_autofree char *name = g_path_get_basename(design->program);
    g_autofree char *folder = g_strdup(options->output) ?: g_strconcat(name, "-study", NULL);
    bool is_new = !g_file_test(folder, G_FILE_TEST_EXISTS);
    bool is_done = prepare_folder(folder, error);

    conduct->study = study__new(design, machine__describe());
    if (is_done) {
        error__print("studying %s in %s", design->program, design->folder);
        conduct__study(conduct);
        /* The clean command may have taken the folder with it. */
        g_mkdir_with_parents(folder, 0777);
        is_done = conclude(conduct->study, folder, error);
    }
    if (is_new && !conduct->study->trials->len)
        rmdir(folder);
    study__free(conduct->study);
    return is_done;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *position G_GNUC_UNUSED)
{
    remove(path);
    return 0;
}

static bool run_in_scratch(const struct options *options, struct conduct *conduct, GError **error)
{
    g_autofree char *made = g_dir_make_tmp("peak-bpf-scale.XXXXXX", error);

    if (!made)
        return false;

    g_autofree char *scratch = g_canonicalize_filename(made, NULL);
    conduct->scratch = scratch;

    bool is_done = run_study(options, conduct, error);
    nftw(scratch, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    return is_done;
}

int command__scale(const struct options *options, const struct invoker *invoker, GError **error)
{
    struct progress progress = {.redraws = isatty(STDERR_FILENO) && !options->debug &&
                                           g_strcmp0(g_getenv("TERM"), "dumb")};
    struct conduct conduct = {.invoker = invoker, .progress = &progress, .debug = options->debug};
    g_autoptr(GError) no_probes = NULL;

    if (!features__check_privileges(&no_probes) || !features__check_btf(&no_probes) ||
        !features__check_lockdown(&no_probes) || !features__check_bpf(&no_probes))
        conduct.why_no_probes = no_probes->message;
    conduct.runner = runner__new(
        invoker, (struct observer){.tick = progress__redraw, .context = &progress}, error);

    struct rulebook *rules =
        conduct.runner ? rulebook__load((char **)options->rule_dirs->pdata, error) : NULL;
    conduct.rules = rules;

    bool is_done = rules && run_in_scratch(options, &conduct, error);
    g_clear_pointer(&rules, rulebook__free);
    runner__free(conduct.runner);
    return !is_done;
}
