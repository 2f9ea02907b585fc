#include "profile/assembly.h"

#include "profile/pack.h"
#include "profile/process.h"
#include "profile/trace.h"

struct assembly {
    struct profile *profile;
    bool packs;
    /* The latest of each, to which later records belong. */
    struct run *run;
    struct process *process;
    struct thread *thread;
    /* uint32_t: for each number in the file, the profile's index. They differ if a name recurs. */
    GArray *lists[LISTS];
    /* The libraries and routines that the thread has entries for, as index -> place. */
    GHashTable *untied_places, *tally_places;
    GHashTable *tids; /* the set of the process's threads */
};

struct assembly *assembly__new(struct profile *profile, bool packs)
{
    struct assembly *assembly = g_new0(struct assembly, 1);

    assembly->profile = profile;
    assembly->packs = packs;
    for (int list = 0; list < LISTS; list++)
        assembly->lists[list] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    assembly->untied_places = g_hash_table_new(NULL, NULL);
    assembly->tally_places = g_hash_table_new(NULL, NULL);
    assembly->tids = g_hash_table_new(NULL, NULL);
    return assembly;
}

static void finish_process(const struct assembly *assembly)
{
    if (assembly->packs && assembly->process)
        process__pack(assembly->process);
}

void assembly__free(struct assembly *assembly)
{
    finish_process(assembly);
    for (int list = 0; list < LISTS; list++)
        g_array_unref(assembly->lists[list]);
    g_hash_table_unref(assembly->untied_places);
    g_hash_table_unref(assembly->tally_places);
    g_hash_table_unref(assembly->tids);
    g_free(assembly);
}

static uint32_t resolve(void *context, enum list list, uint32_t index)
{
    const GArray *table = ((struct assembly *)context)->lists[list];

    return index < table->len ? g_array_index(table, uint32_t, index) : PROFILE_NONE;
}

/* Turns the file's indices into the profile's. */
static bool link_up(struct assembly *assembly, enum record_type type, void *entry, GError **error)
{
    static const char *const members[LISTS] = {
        [LIST_LIBRARIES] = "library",
        [LIST_ROUTINES] = "routine",
        [LIST_PLACES] = "place",
        [LIST_REGIONS] = "region",
    };
    const struct field *dangling = layout__renumber(type, entry, resolve, assembly);

    return !dangling || error__fail(error, "it refers to a %s that the file does not list",
                                    members[dangling->detail]);
}

static bool decode(struct assembly *assembly, enum record_type type, const json_t *record,
                   void *entry, GError **error)
{
    return record__decode(type, record, entry, error) && link_up(assembly, type, entry, error);
}

static void enlist(struct assembly *assembly, enum list list, uint32_t index)
{
    g_array_append_val(assembly->lists[list], index);
}

static bool require(const void *present, const char *complaint, GError **error)
{
    if (!present)
        error__fail(error, "%s", complaint);
    return present != NULL;
}

/* The entry for that index, which is added, all zeros, if it is new. */
static void *entry_for(GArray *entries, GHashTable *places, uint32_t index)
{
    gpointer place;

    if (!g_hash_table_lookup_extended(places, GUINT_TO_POINTER(index), NULL, &place)) {
        place = GUINT_TO_POINTER(entries->len);
        g_hash_table_insert(places, GUINT_TO_POINTER(index), place);
        g_array_set_size(entries, entries->len + 1);
    }
    return entries->data + (size_t)GPOINTER_TO_UINT(place) * g_array_get_element_size(entries);
}

static bool add_run(struct assembly *assembly, const json_t *record, GError **error)
{
    assembly->run = profile__add_run(assembly->profile);
    return decode(assembly, RECORD_RUN, record, assembly->run, error);
}

static bool add_note(struct assembly *assembly, const json_t *record, GError **error)
{
    g_autofree char *text = NULL;

    if (!require(assembly->run, "a note comes before any run", error) ||
        !decode(assembly, RECORD_NOTE, record, &text, error) ||
        !require(text, "a note has no text", error))
        return false;
    g_ptr_array_add(assembly->run->notes, g_strdup(text));
    return true;
}

static bool add_library(struct assembly *assembly, const json_t *record, GError **error)
{
    g_autofree char *path = NULL;

    if (!decode(assembly, RECORD_LIBRARY, record, &path, error) ||
        !require(path, "a library has no path", error))
        return false;
    enlist(assembly, LIST_LIBRARIES, profile__library(assembly->profile, path));
    return true;
}

static bool add_routine(struct assembly *assembly, const json_t *record, GError **error)
{
    struct routine routine = {0};
    bool valid = decode(assembly, RECORD_ROUTINE, record, &routine, error) &&
                 require(routine.name, "a routine has no name", error);

    if (valid)
        enlist(assembly, LIST_ROUTINES,
               profile__routine(assembly->profile, routine.library, routine.name, routine.group));
    g_free(routine.name);
    g_free(routine.group);
    return valid;
}

static bool add_place(struct assembly *assembly, const json_t *record, GError **error)
{
    struct place place = {0};
    bool valid = decode(assembly, RECORD_PLACE, record, &place, error);

    if (valid)
        enlist(assembly, LIST_PLACES, profile__place(assembly->profile, &place));
    g_free(place.function);
    g_free(place.source);
    return valid;
}

static bool add_region(struct assembly *assembly, const json_t *record, GError **error)
{
    g_autofree char *name = NULL;

    if (!decode(assembly, RECORD_REGION, record, &name, error) ||
        !require(name, "a region has no name", error))
        return false;
    enlist(assembly, LIST_REGIONS, profile__region(assembly->profile, name));
    return true;
}

static bool add_slice(struct assembly *assembly, const json_t *record, GError **error)
{
    struct slice slice = {0};

    if (!require(assembly->run, "a slice comes before any run", error) ||
        !decode(assembly, RECORD_SLICE, record, &slice, error))
        return false;
    g_array_append_val(assembly->run->slices, slice);
    return true;
}

static bool add_process(struct assembly *assembly, const json_t *record, GError **error)
{
    finish_process(assembly);
    assembly->process = process__new(0);
    assembly->thread = NULL;
    g_ptr_array_add(assembly->profile->processes, assembly->process);
    g_hash_table_remove_all(assembly->tids);
    if (!decode(assembly, RECORD_PROCESS, record, assembly->process, error))
        return false;
    return assembly->process->run < MAX(assembly->profile->runs->len, 1) ||
           error__fail(error, "it refers to a run that the file does not list");
}

static bool add_gap(struct assembly *assembly, const json_t *record, GError **error)
{
    struct gap gap = {0};

    if (!require(assembly->process, "a gap comes before any process", error) ||
        !decode(assembly, RECORD_GAP, record, &gap, error))
        return false;
    g_array_append_val(assembly->process->gaps, gap);
    return true;
}

static bool add_trace_site(struct assembly *assembly, const json_t *record, GError **error)
{
    struct trace_site site = {0};

    if (!require(assembly->process, "a trace comes before any process", error) ||
        !decode(assembly, RECORD_TRACE_SITE, record, &site, error))
        return false;
    trace__add_site(process__trace(assembly->process), site.routine, site.place);
    return true;
}

static bool add_trace_loss(struct assembly *assembly, const json_t *record, GError **error)
{
    struct trace_loss loss = {0};

    if (!require(assembly->process, "a trace comes before any process", error) ||
        !decode(assembly, RECORD_TRACE_LOSS, record, &loss, error))
        return false;
    trace__add_loss(process__trace(assembly->process), &loss);
    return true;
}

static bool add_trace(struct assembly *assembly, const json_t *record, GError **error)
{
    g_autofree char *events = NULL;

    if (!require(assembly->process, "a trace comes before any process", error) ||
        !decode(assembly, RECORD_TRACE, record, &events, error))
        return false;
    return (events && trace__add_chunk(process__trace(assembly->process), events)) ||
           error__fail(error, "a trace has no valid \"events\"");
}

static bool add_thread(struct assembly *assembly, const json_t *record, GError **error)
{
    if (!require(assembly->process, "a thread comes before any process", error))
        return false;
    assembly->thread = process__add_thread(assembly->process, 0);
    g_hash_table_remove_all(assembly->untied_places);
    g_hash_table_remove_all(assembly->tally_places);
    if (!decode(assembly, RECORD_THREAD, record, assembly->thread, error))
        return false;

    int tid = assembly->thread->tid;
    return !tid || g_hash_table_add(assembly->tids, GINT_TO_POINTER(tid)) ||
           error__fail(error, "a process has thread %d twice", tid);
}

static void add_tally(struct assembly *assembly, const struct tally *tally)
{
    struct tally *entry =
        entry_for(assembly->thread->tallies, assembly->tally_places, tally->routine);

    entry->routine = tally->routine;
    tally__add(entry, tally);
}

static void add_untied(struct assembly *assembly, const struct library_time *untied)
{
    struct library_time *entry =
        entry_for(assembly->thread->untied, assembly->untied_places, untied->library);

    entry->library = untied->library;
    sampled__join(&entry->time, &untied->time);
}

bool assembly__add_sums(struct assembly *assembly, enum record_type type, union scanned *entry,
                        GError **error)
{
    if (type >= RECORD_DETAILS && !assembly->process)
        return error__fail(error, "a %s comes before any process", record__name(type));
    if (type < RECORD_DETAILS && !assembly->thread)
        return error__fail(error, "%s comes before its thread",
                           type == RECORD_TALLY ? "a tally" : "untied time");
    if (!link_up(assembly, type, entry, error))
        return false;
    if (type == RECORD_TALLY)
        add_tally(assembly, &entry->tally);
    else if (type == RECORD_UNTIED)
        add_untied(assembly, &entry->untied);
    else
        process__add_detail(assembly->process, type - RECORD_DETAILS, entry);
    return true;
}

bool assembly__add(struct assembly *assembly, enum record_type type, const json_t *record,
                   GError **error)
{
    static bool (*const adders[RECORD_TALLY])(struct assembly *, const json_t *, GError **) = {
        [RECORD_RUN] = add_run,
        [RECORD_NOTE] = add_note,
        [RECORD_SLICE] = add_slice,
        [RECORD_LIBRARY] = add_library,
        [RECORD_ROUTINE] = add_routine,
        [RECORD_PLACE] = add_place,
        [RECORD_REGION] = add_region,
        [RECORD_PROCESS] = add_process,
        [RECORD_GAP] = add_gap,
        [RECORD_THREAD] = add_thread,
        [RECORD_TRACE_SITE] = add_trace_site,
        [RECORD_TRACE_LOSS] = add_trace_loss,
        [RECORD_TRACE] = add_trace,
    };
    union scanned entry = {0};

    if (type < RECORD_TALLY)
        return adders[type](assembly, record, error);
    return record__decode(type, record, &entry, error) &&
           assembly__add_sums(assembly, type, &entry, error);
}
