#include "scale/steps.h"

#include "base/clock.h"
#include "base/text.h"
#include "profile/store.h"
#include "report/quantities.h"
#include "scale/loops.h"
#include "scale/sources.h"

#include <stdio.h>
#include <string.h>

#define RUN_OUTPUT_BYTES (32 << 10)
#define BUILD_OUTPUT_BYTES (64 << 20) /* a compiler says much about its loops */
#define HPCC_MOST_S 30
#define MOST_LOCATED_REGIONS 20

/* A profile is not timed, so it may cost more than one beside a job does. */
#define PROFILE_OVERHEAD_PERCENT "5"

static void show_lines(const char *lead, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (char **line = lines; *line && (**line || line[1]); line++) {
        g_autofree char *safe = text__printable(g_strchomp(g_strdelimit(*line, "\t", ' ')));

        fprintf(stderr, "%s%s\n", lead, safe);
    }
}

static void keep_failure(const struct conduct *conduct, const char *what, const char *command,
                         const struct outcome *outcome)
{
    const struct failure *failure = study__fail(conduct->study, what, command, outcome);

    if (failure->times > 1)
        return;
    progress__clear(conduct->progress);
    error__print("%c%s %s:", g_ascii_tolower(*what), what + 1, failure->cause);
    show_lines("  $ ", command);
    show_lines("    ", failure->output);
}

/* In the program's folder, unless the task names another. */
static struct outcome execute(const struct conduct *conduct, const char *what, struct task task)
{
    task.folder = task.folder ?: conduct->study->design->folder;
    task.timeout_s = task.timeout_s ?: conduct->study->design->timeout_s;
    task.kept_bytes = task.kept_bytes ?: RUN_OUTPUT_BYTES;
    if (conduct->debug)
        show_lines("  $ ", task.command);

    struct outcome outcome = runner__run(conduct->runner, &task);
    if (conduct->debug)
        show_lines("    ", outcome.output);
    if (what && (outcome.end == RUN_FAILED || outcome.end == RUN_TIMED_OUT))
        keep_failure(conduct, what, task.command, &outcome);
    return outcome;
}

struct outcome step__build(const struct conduct *conduct, const char *what, const char *flags)
{
    const struct design *design = conduct->study->design;
    g_autofree char *command = design__build_command(design, flags);

    /* Cleaning often fails just because there is nothing to remove. */
    if (design->clean)
        g_free(execute(conduct, NULL, (struct task){.command = design->clean}).output);
    return execute(conduct, what,
                   (struct task){.command = command, .kept_bytes = BUILD_OUTPUT_BYTES});
}

/* The outcome has no output. */
static struct outcome run_program(const struct conduct *conduct, const char *what, unsigned threads,
                                  uint64_t size, struct task task)
{
    g_autofree char *command = design__run_command(conduct->study->design, threads, size);

    task.command = command;

    struct outcome outcome = execute(conduct, what, task);
    g_clear_pointer(&outcome.output, g_free);
    return outcome;
}

static double seconds_of(struct timeval time)
{
    return time.tv_sec + time.tv_usec / 1e6;
}

enum run_end step__time(const struct conduct *conduct, const char *what, struct trial *trial)
{
    struct outcome outcome =
        run_program(conduct, what, trial->threads, trial->size, (struct task){0});

    trial->used[RESOURCE_WALL] = outcome.wall_s;
    trial->used[RESOURCE_USER] = seconds_of(outcome.usage.ru_utime);
    trial->used[RESOURCE_SYSTEM] = seconds_of(outcome.usage.ru_stime);
    trial->used[RESOURCE_PEAK_MEMORY] = 1024.0 * outcome.usage.ru_maxrss;
    trial->used[RESOURCE_MINOR_FAULTS] = outcome.usage.ru_minflt;
    trial->used[RESOURCE_MAJOR_FAULTS] = outcome.usage.ru_majflt;
    trial->used[RESOURCE_WAITS] = outcome.usage.ru_nvcsw;
    trial->used[RESOURCE_PREEMPTIONS] = outcome.usage.ru_nivcsw;
    return outcome.end;
}

static void read_inspection(const struct conduct *conduct, struct inspector *inspector)
{
    struct study *study = conduct->study;
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) hits = inspector__hits(inspector, &error);
    g_autoptr(GArray) counters = inspector__counters(inspector);

    if (hits && hits->len)
        study->hot = hot__new(hits, conduct->invoker);
    else
        study__omit(study, SECTION_HOT, "%s",
                    hits ? "the program computes too little to be sampled" : error->message);
    /* The first is the kernel's own clock, which every machine has. */
    if (counters->len < 2)
        study__omit(study, SECTION_COUNTERS, "%s",
                    counters->len || !error ? "this machine offers none" : error->message);
    study->counters = g_steal_pointer(&counters);
}

void step__inspect(const struct conduct *conduct, double cpu_s)
{
    struct inspector *inspector = inspector__new(cpu_s);
    struct task task = {.observer = inspector__observer(inspector)};

    if (run_program(conduct, "The sampled run", conduct->study->threads, conduct->study->size, task)
            .end == RUN_SUCCEEDED)
        read_inspection(conduct, inspector);
    inspector__free(inspector);
}

/* This must be done while the program is still built as it was profiled. */
static void locate_regions(const struct conduct *conduct)
{
    const GPtrArray *parts = conduct->study->parts;

    for (guint i = 0; i < MIN(parts->len, MOST_LOCATED_REGIONS); i++) {
        struct part *part = parts->pdata[i];

        if (part->kind == PART_REGION && !part->source)
            part->source = sources__of_function(conduct->invoker, part->library, part->name);
    }
}

static void take_profile(const struct conduct *conduct, const struct profile *profile,
                         unsigned threads)
{
    struct study *study = conduct->study;
    struct summary *whole = summary__of_profile(profile);

    parts__add(study->parts, whole, threads);
    parts__sort(study->parts, threads);
    locate_regions(conduct);
    study->profiled_threads = threads;
    study->profiled_s = (double)whole->wall_ns / SECOND;
    study->flops = quantity__measure(work__flops(whole), UNIT_FLOPS);
    summary__free(whole);
}

/* Options override the variables that select targets, so we pass on what those hold. */
void step__profile(const struct conduct *conduct, unsigned threads)
{
    char **environment = invoker__environment(conduct->invoker);
    const char *groups = g_environ_getenv(environment, "PEAK_TARGET_CONFIG")
                             ?: g_environ_getenv(environment, "PEAK_TARGET_GROUP");
    const char *own = g_environ_getenv(environment, "PEAK_TARGET");
    g_autofree char *names = g_strjoin(",", parts_targets, own && *own ? own : NULL, NULL);
    g_autofree char *path = g_build_filename(conduct->scratch, "profile.peak", NULL);
    const char *options[] = {
        "-g",         groups && *groups ? groups : "BLAS,LAPACK,FFTW,PBLAS,ScaLAPACK",
        "-t",         names,
        "-o",         path,
        "--overhead", PROFILE_OVERHEAD_PERCENT,
        NULL};
    struct task task = {.profiler_options = options};
    g_autoptr(GError) error = NULL;

    remove(path);
    if (run_program(conduct, "A profiled run", threads, conduct->study->size, task).end)
        return;

    struct profile *profile = profile__load(path, &error);
    if (!profile) {
        study__warn(conduct->study, "The profile with %u threads is missing: %s.", threads,
                    error->message);
        return;
    }
    take_profile(conduct, profile, threads);
    profile__free(conduct->study->profile);
    conduct->study->profile = profile;
}

void step__list_loops(const struct conduct *conduct)
{
    struct study *study = conduct->study;
    g_autofree char *usual = design__flags(study->design, NULL);

    for (const char *const *asking = loops_flags; *asking && !study->loops; asking++) {
        g_autofree char *flags = g_strjoin(" ", usual, *asking, NULL);
        struct outcome outcome = step__build(conduct, NULL, flags);
        g_autoptr(GPtrArray) loops = loops__parse(outcome.output);

        g_free(outcome.output);
        if (outcome.end == RUN_INTERRUPTED)
            return;
        if (outcome.end != RUN_SUCCEEDED || !loops->len)
            continue;
        if (outcome.is_cut || loops->len == LOOPS_MOST)
            study__warn(study, "The compiler said too much, so not all of its loops are listed.");
        study->loops = g_steal_pointer(&loops);
    }
    if (!study->loops)
        study__omit(study, SECTION_LOOPS,
                    "the build named no loop, with GCC's flags or Clang's; -d shows its output");
}

void step__run_hpcc(const struct conduct *conduct)
{
    struct study *study = conduct->study;
    g_autofree char *input = hpcc__input(study->machine->cores);
    g_autofree char *command = hpcc__command(study->machine->cores);
    g_autofree char *input_path = g_build_filename(conduct->scratch, HPCC_INPUT, NULL);
    g_autofree char *output_path = g_build_filename(conduct->scratch, HPCC_OUTPUT, NULL);
    g_autofree char *missing = g_strdup_printf("exited with status %d", HPCC_MISSING);
    g_autofree char *output = NULL;
    g_autoptr(GError) error = NULL;

    if (!g_file_set_contents(input_path, input, -1, &error)) {
        study__omit(study, SECTION_HPCC, "%s", error->message);
        return;
    }

    struct task task = {.folder = conduct->scratch, .command = command, .timeout_s = HPCC_MOST_S};
    struct outcome outcome = execute(conduct, NULL, task);

    g_free(outcome.output);
    if (outcome.end == RUN_INTERRUPTED)
        return;
    if (g_str_equal(outcome.cause, missing))
        study__omit(study, SECTION_HPCC, "hpcc and mpirun are not both installed");
    else if (outcome.end == RUN_TIMED_OUT)
        study__omit(study, SECTION_HPCC, "it took more than %d s, as it does on a busy machine",
                    HPCC_MOST_S);
    else if (outcome.end != RUN_SUCCEEDED)
        study__omit(study, SECTION_HPCC, "it %s; -d shows its output", outcome.cause);
    else if (!g_file_get_contents(output_path, &output, NULL, NULL) ||
             !hpcc__parse(output, &study->hpcc))
        study__omit(study, SECTION_HPCC, "it did not pass its own checks");
}

/* That rule takes regions for library calls, and the parts say the same region by region. */
static void drop_thread_imbalance(struct study *study)
{
    GPtrArray *findings = study->advice->findings;
    bool has_regions = false;

    for (guint i = 0; i < study->parts->len; i++)
        has_regions |= ((struct part *)study->parts->pdata[i])->kind == PART_REGION;
    for (guint i = findings->len; has_regions && i-- > 0;) {
        const struct finding *finding = findings->pdata[i];

        if (g_str_equal(finding->rule, "load-imbalance") && !finding->ranks->len)
            g_ptr_array_remove_index(findings, i);
    }
}

void step__advise(const struct conduct *conduct)
{
    struct study *study = conduct->study;

    runner__retire(conduct->runner);
    if (!study->profile)
        return;

    struct summary *whole = summary__of_profile(study->profile);
    study->advice = advice__new(whole, conduct->rules);
    drop_thread_imbalance(study);
    summary__free(whole);
}
