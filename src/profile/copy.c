/* Processes and runs on their way from one profile to another. */
#include "profile/pack.h"
#include "profile/process.h"
#include "profile/trace.h"

/* Of a process that moves alone, only these first indices of each list are remembered. */
#define FEW_NAMES 64

struct move {
    const struct profile *from;
    struct profile *to;
    uint32_t *known[LISTS]; /* for each index below `remembered`, 1 + what it becomes, or 0 */
    uint32_t remembered;
};

static renumber_fn adopt;

static uint32_t adopt_library(struct move *move, uint32_t library)
{
    return library == PROFILE_NONE ? library : adopt(move, LIST_LIBRARIES, library);
}

static uint32_t look_up(struct move *move, enum list list, uint32_t index)
{
    if (list == LIST_ROUTINES) {
        const struct routine *routine = move->from->routines->pdata[index];

        return profile__routine(move->to, adopt_library(move, routine->library), routine->name,
                                routine->group);
    }
    if (list == LIST_PLACES) {
        struct place place = *(const struct place *)move->from->places->pdata[index];

        place.library = adopt_library(move, place.library);
        return profile__place(move->to, &place);
    }
    if (list == LIST_REGIONS)
        return profile__region(move->to, move->from->regions->pdata[index]);
    return profile__library(move->to, move->from->libraries->pdata[index]);
}

static uint32_t adopt(void *context, enum list list, uint32_t index)
{
    struct move *move = context;
    uint32_t *known = move->known[list];

    if (index >= move->remembered)
        return look_up(move, list, index);
    if (!known[index])
        known[index] = 1 + look_up(move, list, index);
    return known[index] - 1;
}

static void renumber_all(enum record_type type, GArray *entries, struct move *move)
{
    for (size_t i = 0; i < entries->len; i++)
        layout__renumber(type, entries->data + i * g_array_get_element_size(entries), adopt, move);
}

static void renumber_process(struct process *process, struct move *move)
{
    for (guint i = 0; i < process->threads->len; i++) {
        struct thread *thread = process->threads->pdata[i];
        g_autoptr(GArray) tallies = thread__tallies(thread);

        renumber_all(RECORD_TALLY, tallies, move);
        if (!thread->tallies) {
            g_free(thread->packed);
            thread->packed = packed__new(tallies->data, sizeof(struct tally), tallies->len);
        }
        renumber_all(RECORD_UNTIED, thread->untied, move);
    }
    renumber_all(RECORD_GAP, process->gaps, move);
    if (process->trace)
        renumber_all(RECORD_TRACE_SITE, process->trace->sites, move);
    process__renumber_details(process, adopt, move);
}

void processes__renumber(struct process *const *processes, guint count, const struct profile *from,
                         struct profile *to)
{
    const GPtrArray *lists[LISTS] = {[LIST_LIBRARIES] = from->libraries,
                                     [LIST_ROUTINES] = from->routines,
                                     [LIST_PLACES] = from->places,
                                     [LIST_REGIONS] = from->regions};
    struct move move = {.from = from, .to = to, .remembered = UINT32_MAX};

    for (int list = 0; list < LISTS; list++)
        move.known[list] = g_new0(uint32_t, lists[list]->len);
    for (guint i = 0; i < count; i++)
        renumber_process(processes[i], &move);
    for (int list = 0; list < LISTS; list++)
        g_free(move.known[list]);
}

static void renumber_alone(struct process *process, const struct profile *from, struct profile *to)
{
    uint32_t known[LISTS][FEW_NAMES] = {0};
    struct move move = {.from = from, .to = to, .remembered = FEW_NAMES};

    for (int list = 0; list < LISTS; list++)
        move.known[list] = known[list];
    renumber_process(process, &move);
}

void run__renumber(struct run *run, const struct profile *from, struct profile *to)
{
    renumber_all(RECORD_SLICE, run->slices, &(struct move){.from = from, .to = to});
}

/* Gives a struct that was copied by assignment texts of its own. */
static void copy_texts(enum record_type type, void *entry)
{
    for (const struct field *field = layout__of(type)->fields; field->name; field++) {
        if (field->kind == FIELD_TEXT) {
            char **text = (char **)((char *)entry + field->offset);

            *text = g_strdup(*text);
        }
    }
}

static void copy_thread(struct process *process, const struct thread *thread)
{
    struct thread *copy = process__add_thread(process, thread->tid);
    g_autoptr(GArray) tallies = thread__tallies(thread);

    copy->count = thread->count;
    copy->worker = thread->worker;
    copy->run_ns = thread->run_ns;
    g_array_append_vals(copy->tallies, tallies->data, tallies->len);
    g_array_append_vals(copy->untied, thread->untied->data, thread->untied->len);
}

struct process *process__copy(const struct process *process, const struct profile *from,
                              struct profile *to)
{
    struct process *copy = process__new(0), empty = *copy;

    *copy = *process;
    copy->threads = empty.threads;
    copy->gaps = g_array_append_vals(empty.gaps, process->gaps->data, process->gaps->len);
    copy->index = NULL;
    copy->details = NULL;
    copy->trace = trace__copy(process->trace);
    copy_texts(RECORD_PROCESS, copy);
    for (guint i = 0; i < process->threads->len; i++)
        copy_thread(copy, process->threads->pdata[i]);
    process__copy_details(copy, process);
    if (from != to)
        renumber_alone(copy, from, to);
    return copy;
}

struct run *run__copy(const struct run *run, const struct profile *from, struct profile *to)
{
    struct run *copy = profile__add_run(to), empty = *copy;

    *copy = *run;
    copy->notes = empty.notes;
    copy->slices = g_array_append_vals(empty.slices, run->slices->data, run->slices->len);
    copy_texts(RECORD_RUN, copy);
    for (guint i = 0; i < run->notes->len; i++)
        g_ptr_array_add(copy->notes, g_strdup(run->notes->pdata[i]));
    run__renumber(copy, from, to);
    return copy;
}
