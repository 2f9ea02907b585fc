/* The profile as a whole: its runs, its tables of names, and folding. */
#include "profile/profile.h"

#include "profile/process.h"

/* Beyond this many folded entries, the processes of any new kind share one. */
#define FOLDED_KINDS 4096

struct profile_index {
    GHashTable *libraries; /* path -> index */
    GHashTable *routines;  /* struct routine -> index */
    GHashTable *places;    /* struct place -> index */
    GHashTable *regions;   /* name -> index */
    GHashTable *folded;    /* a kind of process -> where in profile.processes it was last seen */
};

static guint hash_routine(gconstpointer key)
{
    const struct routine *routine = key;

    return g_str_hash(routine->name) * 31 + routine->library;
}

static gboolean same_routine(gconstpointer left, gconstpointer right)
{
    const struct routine *one = left, *other = right;

    return one->library == other->library && g_str_equal(one->name, other->name);
}

static void free_routine(gpointer data)
{
    struct routine *routine = data;

    g_free(routine->name);
    g_free(routine->group);
    g_free(routine);
}

static guint hash_place(gconstpointer key)
{
    const struct place *place = key;

    return g_int64_hash(&place->offset) * 31 + place->library;
}

static gboolean same_place(gconstpointer left, gconstpointer right)
{
    const struct place *one = left, *other = right;

    return one->library == other->library && one->offset == other->offset;
}

static void free_place(gpointer data)
{
    struct place *place = data;

    g_free(place->function);
    g_free(place->source);
    g_free(place);
}

static void free_run(gpointer data)
{
    struct run *run = data;

    if (!run)
        return;
    g_free(run->host);
    g_free(run->subject);
    g_free(run->targets);
    g_free(run->backend);
    g_ptr_array_unref(run->notes);
    g_array_unref(run->slices);
    g_free(run);
}

struct profile *profile__new(void)
{
    struct profile *profile = g_new0(struct profile, 1);

    profile->runs = g_ptr_array_new_with_free_func(free_run);
    profile->libraries = g_ptr_array_new_with_free_func(g_free);
    profile->routines = g_ptr_array_new_with_free_func(free_routine);
    profile->processes = g_ptr_array_new_with_free_func((GDestroyNotify)process__free);
    profile->places = g_ptr_array_new_with_free_func(free_place);
    profile->regions = g_ptr_array_new_with_free_func(g_free);
    profile->index = g_new0(struct profile_index, 1);
    profile->index->folded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    profile->index->places = g_hash_table_new(hash_place, same_place);
    profile->index->regions = g_hash_table_new(g_str_hash, g_str_equal);
    profile->index->libraries = g_hash_table_new(g_str_hash, g_str_equal);
    profile->index->routines = g_hash_table_new(hash_routine, same_routine);
    return profile;
}

void profile__free(struct profile *profile)
{
    if (!profile)
        return;
    g_hash_table_unref(profile->index->libraries);
    g_hash_table_unref(profile->index->routines);
    g_hash_table_unref(profile->index->places);
    g_hash_table_unref(profile->index->regions);
    g_hash_table_unref(profile->index->folded);
    g_free(profile->index);
    g_ptr_array_unref(profile->places);
    g_ptr_array_unref(profile->regions);
    g_ptr_array_unref(profile->runs);
    g_ptr_array_unref(profile->libraries);
    g_ptr_array_unref(profile->routines);
    g_ptr_array_unref(profile->processes);
    g_free(profile);
}

static uint32_t add_indexed(GPtrArray *entries, GHashTable *index, gpointer entry)
{
    g_hash_table_insert(index, entry, GUINT_TO_POINTER(entries->len));
    g_ptr_array_add(entries, entry);
    return entries->len - 1;
}

static uint32_t index_of_text(GPtrArray *texts, GHashTable *index, const char *text)
{
    gpointer found;

    if (g_hash_table_lookup_extended(index, text, NULL, &found))
        return GPOINTER_TO_UINT(found);
    return add_indexed(texts, index, g_strdup(text));
}

uint32_t profile__library(struct profile *profile, const char *path)
{
    return index_of_text(profile->libraries, profile->index->libraries, path);
}

uint32_t profile__region(struct profile *profile, const char *name)
{
    return index_of_text(profile->regions, profile->index->regions, name);
}

uint32_t profile__place(struct profile *profile, const struct place *place)
{
    gpointer found;

    if (!g_hash_table_lookup_extended(profile->index->places, place, NULL, &found)) {
        struct place *added = g_new(struct place, 1);

        *added = (struct place){.library = place->library, .offset = place->offset};
        found = GUINT_TO_POINTER(add_indexed(profile->places, profile->index->places, added));
    }

    /* Debug information may be installed on some hosts only. */
    struct place *known = profile->places->pdata[GPOINTER_TO_UINT(found)];
    if (!known->function)
        known->function = g_strdup(place->function);
    if (!known->source) {
        known->source = g_strdup(place->source);
        known->line = place->line;
    }
    return GPOINTER_TO_UINT(found);
}

uint32_t profile__routine(struct profile *profile, uint32_t library, const char *name,
                          const char *group)
{
    struct routine key = {.name = (char *)name, .library = library}, *routine;
    gpointer known, found;

    if (g_hash_table_lookup_extended(profile->index->routines, &key, &known, &found)) {
        routine = known;
        if (!routine->group)
            routine->group = g_strdup(group);
        return GPOINTER_TO_UINT(found);
    }
    routine = g_new(struct routine, 1);
    *routine = (struct routine){g_strdup(name), g_strdup(group), library};
    return add_indexed(profile->routines, profile->index->routines, routine);
}

bool routine__is_mpi(const struct routine *routine)
{
    return !g_strcmp0(routine->group, "MPI");
}

const struct run *process__run(const struct process *process, const struct profile *profile)
{
    return process->run < profile->runs->len ? profile->runs->pdata[process->run] : NULL;
}

struct run *profile__add_run(struct profile *profile)
{
    struct run *run = g_new0(struct run, 1);

    run->notes = g_ptr_array_new_with_free_func(g_free);
    run->slices = g_array_new(FALSE, TRUE, sizeof(struct slice));
    g_ptr_array_add(profile->runs, run);
    return run;
}

/* Processes that may be folded together have the same. The caller owns the result. */
static char *kind_of(const struct process *process)
{
    const char *job = process->job ?: "";

    return g_strdup_printf("%u %" G_GINT64_FORMAT " %zu %s%s", process->run, process->uid,
                           strlen(job), job, process->executable ?: "");
}

static void index_folded(struct profile *profile)
{
    g_hash_table_remove_all(profile->index->folded);
    for (guint i = 0; i < profile->processes->len; i++) {
        const struct process *process = profile->processes->pdata[i];

        if (process->pid == 0)
            g_hash_table_insert(profile->index->folded, kind_of(process), GUINT_TO_POINTER(i));
    }
}

static struct process *find_folded(struct profile *profile, const char *kind)
{
    gpointer place;

    /* The array is public, and its owner may have reordered it. */
    while (g_hash_table_lookup_extended(profile->index->folded, kind, NULL, &place)) {
        if (GPOINTER_TO_UINT(place) < profile->processes->len) {
            struct process *folded = profile->processes->pdata[GPOINTER_TO_UINT(place)];
            g_autofree char *found = kind_of(folded);

            if (folded->pid == 0 && g_str_equal(found, kind))
                return folded;
        }
        index_folded(profile);
    }
    return NULL;
}

void profile__fold_process(struct profile *profile, struct process *process)
{
    g_autofree char *kind = kind_of(process);

    if (!g_hash_table_size(profile->index->folded))
        index_folded(profile); /* a profile that was loaded may have some already */

    struct process *folded = find_folded(profile, kind);
    if (!folded && g_hash_table_size(profile->index->folded) >= FOLDED_KINDS) {
        process->uid = -1;
        g_clear_pointer(&process->user, g_free);
        g_clear_pointer(&process->job, g_free);
        g_clear_pointer(&process->executable, g_free);
        g_free(kind);
        kind = kind_of(process);
        folded = find_folded(profile, kind);
    }
    if (!folded) {
        folded = process__new(0);
        folded->count = 0;
        folded->run = process->run;
        g_hash_table_insert(profile->index->folded, g_steal_pointer(&kind),
                            GUINT_TO_POINTER(profile->processes->len));
        g_ptr_array_add(profile->processes, folded);
    }
    process__absorb(folded, process);
    process__free(process);
}
