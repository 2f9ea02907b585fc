#include "capture/slicer.h"

#include "base/clock.h"

#define FIRST_STRETCH_NS (100 * MILLISECOND)
#define MOST_READINGS 96
/* A reading is followed by at least this many times its own duration. */
#define REST_FACTOR 1000
/* Time in any further library of the profile is left out. */
#define MOST_LIBRARIES 4096

/* A library's time since the start. */
struct spent {
    int64_t ns, sampled_ns;
};

struct reading {
    uint64_t time_ns;
    GArray *libraries; /* struct spent, by index */
};

struct slicer {
    struct scope *scope;
    GArray *ended; /* struct spent: that of the processes that have ended */
    GArray *readings;
    uint64_t stretch_ns, due_ns;
};

static void clear_reading(void *reading)
{
    g_array_unref(((struct reading *)reading)->libraries);
}

struct slicer *slicer__new(struct scope *scope)
{
    struct slicer *slicer = g_new(struct slicer, 1);

    *slicer =
        (struct slicer){scope, g_array_new(FALSE, TRUE, sizeof(struct spent)),
                        g_array_new(FALSE, FALSE, sizeof(struct reading)), FIRST_STRETCH_NS, 0};
    g_array_set_clear_func(slicer->readings, clear_reading);
    return slicer;
}

void slicer__free(struct slicer *slicer)
{
    if (!slicer)
        return;
    g_array_unref(slicer->ended);
    g_array_unref(slicer->readings);
    g_free(slicer);
}

static void add(GArray *libraries, uint32_t library, int64_t timed_ns, int64_t sampled_ns)
{
    if (library >= MOST_LIBRARIES)
        return;
    if (library >= libraries->len)
        g_array_set_size(libraries, library + 1);
    g_array_index(libraries, struct spent, library).ns += timed_ns + sampled_ns;
    g_array_index(libraries, struct spent, library).sampled_ns += sampled_ns;
}

static void add_thread(GArray *libraries, const struct profile *profile,
                       const struct thread *thread)
{
    for (unsigned i = 0; i < thread->tallies->len; i++) {
        const struct tally *tally = &g_array_index(thread->tallies, struct tally, i);

        add(libraries, ((struct routine *)profile->routines->pdata[tally->routine])->library,
            tally->self_ns, tally->sampled_self.ns - tally->sampled_callees.ns);
    }
    for (unsigned i = 0; i < thread->untied->len; i++) {
        const struct library_time *untied = &g_array_index(thread->untied, struct library_time, i);

        add(libraries, untied->library, 0, untied->time.ns);
    }
}

/* As in the reports' shares, a library's own workers are left out. `process` is NULL if it has
 * ended.
 */
static void add_record(GArray *libraries, const struct profile *profile,
                       const struct process *record, const struct tracked *process)
{
    for (unsigned i = 0; i < record->threads->len; i++) {
        const struct thread *thread = record->threads->pdata[i];
        void *in_program = GINT_TO_POINTER(true);

        if (process && thread->tid != process->pid)
            g_hash_table_lookup_extended(process->sampled, GINT_TO_POINTER(thread->tid), NULL,
                                         &in_program);
        if (in_program && !thread->worker)
            add_thread(libraries, profile, thread);
    }
}

void slicer__on_record(struct slicer *slicer, const struct process *record)
{
    add_record(slicer->ended, slicer->scope->collector.profile, record, NULL);
}

struct survey {
    const struct scope *scope;
    struct reading reading;
};

static void add_row(void *context, uint32_t number, const struct row *row)
{
    const struct survey *survey = context;
    const struct collector *collector = &survey->scope->collector;
    const struct target_routine *routine = catalog__routine(collector->catalog, number);

    if (routine && row->self_ns)
        add(survey->reading.libraries, profile__library(collector->profile, routine->file->path),
            row->self_ns, 0);
}

static void add_live_thread(void *context, struct thread_state *thread)
{
    const struct survey *survey = context;
    const struct kernel *kernel = survey->scope->collector.kernel;

    if (!thread->summary.in_scope)
        return;
    collect__peek(kernel, &thread->summary, add_row, context);
    collect__peek_open_calls(kernel, thread, survey->reading.time_ns, add_row, context);
}

uint64_t slicer__due_ns(const struct slicer *slicer)
{
    return slicer->due_ns ?: slicer->scope->collector.kernel->control->start_ns + FIRST_STRETCH_NS;
}

void slicer__read(struct slicer *slicer)
{
    const struct scope *scope = slicer->scope;
    struct survey survey = {scope, {clock__now(), g_array_copy(slicer->ended)}};
    uint64_t cpu_ns = clock__read(CLOCK_THREAD_CPUTIME_ID);
    GHashTableIter each;

    g_hash_table_iter_init(&each, scope->processes);
    for (void *process; g_hash_table_iter_next(&each, NULL, &process);)
        add_record(survey.reading.libraries, scope->collector.profile,
                   ((struct tracked *)process)->record, process);
    kernel__each_thread(scope->collector.kernel, add_live_thread, &survey);
    g_array_append_val(slicer->readings, survey.reading);
    if (slicer->readings->len == MOST_READINGS) {
        for (unsigned i = 0; i < slicer->readings->len; i++)
            g_array_remove_index(slicer->readings, i);
        slicer->stretch_ns = (survey.reading.time_ns - scope->collector.kernel->control->start_ns) /
                             slicer->readings->len;
    }
    cpu_ns = clock__read(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
    slicer->due_ns = survey.reading.time_ns + MAX(slicer->stretch_ns, cpu_ns * REST_FACTOR);
}

void slicer__finish(struct slicer *slicer, uint64_t end_ns)
{
    const struct collector *collector = &slicer->scope->collector;
    struct reading last = {end_ns, g_array_copy(slicer->ended)};
    g_autofree struct spent *shown = g_new0(struct spent, last.libraries->len + 1);
    uint64_t start_ns = collector->kernel->control->start_ns, from_ns = start_ns;

    g_array_append_val(slicer->readings, last);
    for (unsigned i = 0; i < slicer->readings->len; i++) {
        const struct reading *reading = &g_array_index(slicer->readings, struct reading, i);

        /* A reading can fall short of an earlier one or pass the last, as calls return during it.
         */
        for (uint32_t library = 0; library < MIN(reading->libraries->len, last.libraries->len);
             library++) {
            struct spent spent = g_array_index(reading->libraries, struct spent, library);

            spent.ns = MIN(spent.ns, g_array_index(last.libraries, struct spent, library).ns);
            if (spent.ns <= shown[library].ns)
                continue;

            struct slice slice = {library, from_ns - start_ns, reading->time_ns - from_ns,
                                  spent.ns - shown[library].ns,
                                  spent.sampled_ns != shown[library].sampled_ns};
            g_array_append_val(collector->run->slices, slice);
            shown[library] = spent;
        }
        from_ns = reading->time_ns;
    }
}
