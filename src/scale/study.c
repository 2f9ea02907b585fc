#include "scale/study.h"

#include <math.h>
#include <string.h>

#define EVERY_COUNT_UP_TO 8
#define SHOWN_LINES 30

const char *const level_names[LEVELS] = {"-O0", "-O1", "-O2", "-O3"};

const struct resource_kind resource_kinds[RESOURCES] = {
    [RESOURCE_WALL] = {"wall_s", "Time", UNIT_SECONDS},
    [RESOURCE_USER] = {"user_s", "User", UNIT_SECONDS},
    [RESOURCE_SYSTEM] = {"system_s", "System", UNIT_SECONDS},
    [RESOURCE_PEAK_MEMORY] = {"peak_bytes", "Peak memory", UNIT_BYTES},
    [RESOURCE_MINOR_FAULTS] = {"minor_faults", "Faults", UNIT_COUNT},
    [RESOURCE_MAJOR_FAULTS] = {"major_faults", "Major", UNIT_COUNT},
    [RESOURCE_WAITS] = {"voluntary_switches", "Waits", UNIT_COUNT},
    [RESOURCE_PREEMPTIONS] = {"involuntary_switches", "Preempted", UNIT_COUNT},
};

static void free_failure(void *pointer)
{
    struct failure *failure = pointer;

    g_free(failure->what);
    g_free(failure->command);
    g_free(failure->cause);
    g_free(failure->output);
    g_free(failure);
}

static void free_omission(void *omission)
{
    g_free(((struct omission *)omission)->reason);
    g_free(omission);
}

static void choose_threads(struct study *study)
{
    GArray *counts = study->design->threads;
    uint64_t count = 1, cores = study->cores;

    if (!counts->len) {
        for (; count < cores; count += cores <= EVERY_COUNT_UP_TO ? 1 : count)
            g_array_append_val(counts, count);
        g_array_append_val(counts, cores);
    } else if (g_array_index(counts, uint64_t, 0) != 1) {
        g_array_prepend_val(counts, count);
    }
    for (guint i = 0; i < counts->len && g_array_index(counts, uint64_t, i) <= cores; i++)
        study->threads = g_array_index(counts, uint64_t, i);
}

struct study *study__new(struct design *design, struct machine *machine)
{
    struct study *study = g_new(struct study, 1);

    if (!design->sizes->len)
        g_array_append_vals(design->sizes, &(uint64_t){0}, 1);
    *study = (struct study){
        .design = design,
        .machine = machine,
        .started = g_get_real_time() / G_USEC_PER_SEC,
        .cores = design->cores ?: machine->cores,
        .size = g_array_index(design->sizes, uint64_t, design->sizes->len - 1),
        .trials = g_array_new(FALSE, FALSE, sizeof(struct trial)),
        .speed = {NAN, NAN},
        .parts = parts__new(),
        .flops.quality = QUALITY_UNKNOWN,
        .failures = g_ptr_array_new_with_free_func(free_failure),
        .omissions = g_ptr_array_new_with_free_func(free_omission),
        .warnings = g_ptr_array_new_with_free_func(g_free),
    };
    for (int i = 0; i < LEVELS; i++)
        study->levels[i] = g_array_new(FALSE, FALSE, sizeof(double));
    choose_threads(study);
    return study;
}

void study__free(struct study *study)
{
    GPtrArray *lists[] = {study->loops, study->parts, study->failures, study->omissions,
                          study->warnings};

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_clear_pointer(&lists[i], g_ptr_array_unref);
    for (int i = 0; i < LEVELS; i++)
        g_array_unref(study->levels[i]);
    design__free(study->design);
    machine__free(study->machine);
    g_free(study->flags);
    g_free(study->compiler);
    g_array_unref(study->trials);
    hot__free(study->hot);
    g_clear_pointer(&study->counters, g_array_unref);
    g_clear_pointer(&study->advice, advice__free);
    profile__free(study->profile);
    g_free(study);
}

static char *last_lines(const struct outcome *outcome)
{
    g_autofree char *output = g_strchomp(g_strdup(outcome->output));
    const char *start = output + strlen(output);

    for (int lines = 0; start > output && (start[-1] != '\n' || ++lines < SHOWN_LINES);)
        start--;
    return g_strconcat(start > output || outcome->is_cut ? "[...]\n" : "", start, NULL);
}

const struct failure *study__fail(struct study *study, const char *what, const char *command,
                                  const struct outcome *outcome)
{
    struct failure *failure;

    for (guint i = 0; i < study->failures->len; i++) {
        failure = study->failures->pdata[i];
        if (g_str_equal(failure->what, what) && g_str_equal(failure->command, command) &&
            g_str_equal(failure->cause, outcome->cause)) {
            failure->times++;
            return failure;
        }
    }
    failure = g_new(struct failure, 1);
    *failure = (struct failure){g_strdup(what), g_strdup(command), g_strdup(outcome->cause),
                                last_lines(outcome), 1};
    g_ptr_array_add(study->failures, failure);
    return failure;
}

void study__omit(struct study *study, const char *section, const char *format, ...)
{
    va_list arguments;

    for (guint i = 0; i < study->omissions->len; i++)
        if (g_str_equal(((struct omission *)study->omissions->pdata[i])->section, section))
            return;

    struct omission *omission = g_new(struct omission, 1);
    va_start(arguments, format);
    *omission = (struct omission){section, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_ptr_array_add(study->omissions, omission);
}

void study__warn(struct study *study, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(study->warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

GArray *study__values(const struct study *study, unsigned threads, uint64_t size,
                      enum resource resource)
{
    GArray *values = g_array_new(FALSE, FALSE, sizeof(double));

    for (guint i = 0; i < study->trials->len; i++) {
        const struct trial *trial = &g_array_index(study->trials, struct trial, i);

        if (trial->threads == threads && trial->size == size)
            g_array_append_val(values, trial->used[resource]);
    }
    return values;
}
