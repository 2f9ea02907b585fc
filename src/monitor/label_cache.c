#include "monitor/label_cache.h"

#include "monitor/exposition.h"

struct library {
    const char *path;
    char *implementation;
};

struct label_cache {
    GHashTable *origins;   /* struct process -> struct origin */
    GHashTable *libraries; /* struct library -> char * */
    GHashTable *routines;  /* struct routine -> char * */
};

static guint hash_origin(gconstpointer key)
{
    const struct process *process = key;

    return g_str_hash(process->job ?: "") * 31 + g_str_hash(process->executable ?: "");
}

static gboolean same_origin(gconstpointer left, gconstpointer right)
{
    const struct process *one = left, *other = right;

    return one->uid == other->uid && !g_strcmp0(one->job, other->job) &&
           !g_strcmp0(one->user, other->user) && !g_strcmp0(one->executable, other->executable);
}

static void free_origin(gpointer data)
{
    struct origin *origin = data;

    g_free(origin->user_labels);
    g_free(origin->job_labels);
    g_free(origin->program_labels);
    g_free(origin);
}

/* A profile holds each path once. */
static guint hash_library(gconstpointer library)
{
    return g_direct_hash(((const struct library *)library)->path);
}

static gboolean same_library(gconstpointer left, gconstpointer right)
{
    const struct library *one = left, *other = right;

    return one->path == other->path && g_str_equal(one->implementation, other->implementation);
}

static void free_library(gpointer library)
{
    g_free(((struct library *)library)->implementation);
    g_free(library);
}

struct label_cache *label_cache__new(void)
{
    struct label_cache *cache = g_new(struct label_cache, 1);

    cache->origins = g_hash_table_new_full(hash_origin, same_origin, NULL, free_origin);
    cache->libraries = g_hash_table_new_full(hash_library, same_library, free_library, g_free);
    cache->routines = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return cache;
}

void label_cache__free(struct label_cache *cache)
{
    g_hash_table_unref(cache->origins);
    g_hash_table_unref(cache->libraries);
    g_hash_table_unref(cache->routines);
    g_free(cache);
}

static char *followed_by(const char *labels, const char *name, const char *value)
{
    g_autofree char *label = exposition__label(name, value);

    return g_strjoin(",", labels, label, NULL);
}

const struct origin *label_cache__of_process(struct label_cache *cache,
                                             const struct process *process)
{
    struct origin *origin = g_hash_table_lookup(cache->origins, process);

    if (origin)
        return origin;

    g_autofree char *job = exposition__label("jobid", process->job);
    origin = g_new(struct origin, 1);
    origin->job = process->job;
    origin->uid = process->uid;
    origin->user_labels = exposition__label("user", process->user);
    origin->job_labels = followed_by(job, "user", process->user);
    origin->program_labels = followed_by(origin->job_labels, "executable", process->executable);
    g_hash_table_insert(cache->origins, (void *)process, origin);
    return origin;
}

const char *label_cache__of_library(struct label_cache *cache, const char *path,
                                    const char *implementation)
{
    struct library key = {path, (char *)implementation};
    char *text = g_hash_table_lookup(cache->libraries, &key);

    if (text)
        return text;

    g_autofree char *library = exposition__label("library", path);
    text = followed_by(library, "implementation", implementation);
    key.implementation = g_strdup(implementation);
    g_hash_table_insert(cache->libraries, g_memdup2(&key, sizeof(key)), text);
    return text;
}

const char *label_cache__of_routine(struct label_cache *cache, const struct routine *routine)
{
    char *text = g_hash_table_lookup(cache->routines, routine);

    if (text)
        return text;

    g_autofree char *group = exposition__label("group", routine->group);
    text = followed_by(group, "routine", routine->name);
    g_hash_table_insert(cache->routines, (void *)routine, text);
    return text;
}
