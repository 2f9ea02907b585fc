#include "profile/assembly.h"

#include "profile/process.h"

struct assembly {
    struct profile *profile;
    /* The latest of each, to which later records belong. */
    struct run *run;
    struct process *process;
    struct thread *thread;
    /* uint32_t: for each number in the file, the profile's index. They differ if a name recurs. */
    GArray *libraries, *routines;
    /* The libraries and routines that the thread has entries for, as index -> place. */
    GHashTable *untied_places, *tally_places;
    GHashTable *tids; /* the set of the process's threads */
};

struct assembly *assembly__new(struct profile *profile)
{
    struct assembly *assembly = g_new0(struct assembly, 1);

    assembly->profile = profile;
    assembly->libraries = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    assembly->routines = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    assembly->untied_places = g_hash_table_new(NULL, NULL);
    assembly->tally_places = g_hash_table_new(NULL, NULL);
    assembly->tids = g_hash_table_new(NULL, NULL);
    return assembly;
}

void assembly__free(struct assembly *assembly)
{
    g_array_unref(assembly->libraries);
    g_array_unref(assembly->routines);
    g_hash_table_unref(assembly->untied_places);
    g_hash_table_unref(assembly->tally_places);
    g_hash_table_unref(assembly->tids);
    g_free(assembly);
}

static bool resolve(const GArray *table, uint32_t *index, const char *what, GError **error)
{
    if (*index >= table->len)
        return error__fail(error, "it refers to a %s that the file does not list", what);
    *index = g_array_index(table, uint32_t, *index);
    return true;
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
    return record__decode(RECORD_RUN, record, assembly->run, error);
}

static bool add_note(struct assembly *assembly, const json_t *record, GError **error)
{
    g_autofree char *text = NULL;

    if (!require(assembly->run, "a note comes before any run", error) ||
        !record__decode(RECORD_NOTE, record, &text, error) ||
        !require(text, "a note has no text", error))
        return false;
    g_ptr_array_add(assembly->run->notes, g_strdup(text));
    return true;
}

static bool add_library(struct assembly *assembly, const json_t *record, GError **error)
{
    g_autofree char *path = NULL;

    if (!record__decode(RECORD_LIBRARY, record, &path, error) ||
        !require(path, "a library has no path", error))
        return false;

    uint32_t index = profile__library(assembly->profile, path);
    g_array_append_val(assembly->libraries, index);
    return true;
}

static bool add_routine(struct assembly *assembly, const json_t *record, GError **error)
{
    struct routine routine = {.library = PROFILE_NONE};
    bool valid = record__decode(RECORD_ROUTINE, record, &routine, error) &&
                 require(routine.name, "a routine has no name", error) &&
                 resolve(assembly->libraries, &routine.library, "library", error);

    if (valid) {
        uint32_t index =
            profile__routine(assembly->profile, routine.library, routine.name, routine.group);

        g_array_append_val(assembly->routines, index);
    }
    g_free(routine.name);
    g_free(routine.group);
    return valid;
}

static bool add_process(struct assembly *assembly, const json_t *record, GError **error)
{
    assembly->process = process__new(0);
    assembly->thread = NULL;
    g_ptr_array_add(assembly->profile->processes, assembly->process);
    g_hash_table_remove_all(assembly->tids);
    if (!record__decode(RECORD_PROCESS, record, assembly->process, error))
        return false;
    return assembly->process->run < MAX(assembly->profile->runs->len, 1) ||
           error__fail(error, "it refers to a run that the file does not list");
}

static bool add_gap(struct assembly *assembly, const json_t *record, GError **error)
{
    struct gap gap = {.library = PROFILE_NONE, .routine = PROFILE_NONE};

    if (!require(assembly->process, "a gap comes before any process", error) ||
        !record__decode(RECORD_GAP, record, &gap, error))
        return false;
    if (gap.library != PROFILE_NONE &&
        !resolve(assembly->libraries, &gap.library, "library", error))
        return false;
    if (gap.routine != PROFILE_NONE && !resolve(assembly->routines, &gap.routine, "routine", error))
        return false;
    g_array_append_val(assembly->process->gaps, gap);
    return true;
}

static bool add_thread(struct assembly *assembly, const json_t *record, GError **error)
{
    if (!require(assembly->process, "a thread comes before any process", error))
        return false;
    assembly->thread = process__add_thread(assembly->process, 0);
    g_hash_table_remove_all(assembly->untied_places);
    g_hash_table_remove_all(assembly->tally_places);
    if (!record__decode(RECORD_THREAD, record, assembly->thread, error))
        return false;

    int tid = assembly->thread->tid;
    return !tid || g_hash_table_add(assembly->tids, GINT_TO_POINTER(tid)) ||
           error__fail(error, "a process has thread %d twice", tid);
}

static bool add_tally(struct assembly *assembly, const json_t *record, GError **error)
{
    struct tally tally = {.routine = PROFILE_NONE};

    if (!require(assembly->thread, "a tally comes before its thread", error) ||
        !record__decode(RECORD_TALLY, record, &tally, error) ||
        !resolve(assembly->routines, &tally.routine, "routine", error))
        return false;

    struct tally *entry =
        entry_for(assembly->thread->tallies, assembly->tally_places, tally.routine);
    entry->routine = tally.routine;
    tally__add(entry, &tally);
    return true;
}

static bool add_untied(struct assembly *assembly, const json_t *record, GError **error)
{
    struct library_time untied = {.library = PROFILE_NONE};

    if (!require(assembly->thread, "untied time comes before its thread", error) ||
        !record__decode(RECORD_UNTIED, record, &untied, error) ||
        !resolve(assembly->libraries, &untied.library, "library", error))
        return false;

    struct library_time *entry =
        entry_for(assembly->thread->untied, assembly->untied_places, untied.library);
    entry->library = untied.library;
    sampled__join(&entry->time, &untied.time);
    return true;
}

bool assembly__add(struct assembly *assembly, enum record_type type, const json_t *record,
                   GError **error)
{
    static bool (*const adders[RECORD_TYPES])(struct assembly *, const json_t *, GError **) = {
        [RECORD_RUN] = add_run,         [RECORD_NOTE] = add_note,
        [RECORD_LIBRARY] = add_library, [RECORD_ROUTINE] = add_routine,
        [RECORD_PROCESS] = add_process, [RECORD_GAP] = add_gap,
        [RECORD_THREAD] = add_thread,   [RECORD_TALLY] = add_tally,
        [RECORD_UNTIED] = add_untied,
    };

    return adders[type](assembly, record, error);
}
