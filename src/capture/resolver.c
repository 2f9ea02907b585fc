#include "capture/resolver.h"

#include "base/clock.h"
#include "base/descriptor.h"
#include "sites/lookup.h"

#include <fcntl.h>
#include <unistd.h>

#define MAX_OPEN_FILES 128
#define MAX_FILES 4096
#define MAX_PLACES 32768
#define MAX_LOOKUPS_BESIDE_CAPTURE 2
/* Past this, the remaining files give only their symbols. */
#define PATIENCE_NS (20 * SECOND)
/* A capture that goes on forgets a file that it has not shown for this long. */
#define KEPT_NS (600 * SECOND)
#define MEMORY_AT_END (512 << 20)
#define MEMORY_BESIDE_CAPTURE (16 << 20)

/* A file, and the places in it. */
struct source {
    char *path, *root;
    struct stat identity;
    int fd;                /* -1 while nothing is left to look up */
    GHashTable *positions; /* offset -> struct position; NULL until it has been looked up */
    GArray *waiting;       /* uint64_t: offsets */
    struct lookup *lookup; /* under way, or NULL */
    uint64_t used_ns;
};

struct resolver {
    GPtrArray *sources; /* oldest first; files that have had the same path are apart */
    unsigned open_files, places, lookups;
};

static void free_source(void *pointer)
{
    struct source *source = pointer;

    g_clear_pointer(&source->lookup, lookup__free);
    if (source->fd >= 0)
        close(source->fd);
    g_hash_table_unref(source->positions);
    g_array_unref(source->waiting);
    g_free(source->path);
    g_free(source->root);
    g_free(source);
}

struct resolver *resolver__new(void)
{
    struct resolver *resolver = g_new0(struct resolver, 1);

    resolver->sources = g_ptr_array_new_with_free_func(free_source);
    return resolver;
}

void resolver__free(struct resolver *resolver)
{
    g_ptr_array_unref(resolver->sources);
    g_free(resolver);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_dev == b->st_dev && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static struct source *find_source(const struct resolver *resolver, const struct file *file)
{
    for (unsigned i = resolver->sources->len; i-- > 0;) {
        struct source *source = resolver->sources->pdata[i];

        if (is_same_file(&source->identity, &file->identity) && !strcmp(source->path, file->path))
            return source;
    }
    return NULL;
}

static struct source *add_source(struct resolver *resolver, const struct file *file)
{
    struct source *source = g_new0(struct source, 1);

    source->path = g_strdup(file->path);
    source->identity = file->identity;
    source->fd = -1;
    source->used_ns = clock__now();
    source->positions = g_hash_table_new_full(NULL, NULL, NULL, position__free);
    source->waiting = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_ptr_array_add(resolver->sources, source);
    return source;
}

/* Not a duplicate, which would share the catalog's lease. */
static bool open_source(struct resolver *resolver, struct source *source, const struct file *file)
{
    g_autofree char *link = descriptor__path(file->fd);

    if (source->fd < 0 && file->fd >= 0 && resolver->open_files < MAX_OPEN_FILES) {
        source->fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        resolver->open_files += source->fd >= 0;
    }
    return source->fd >= 0;
}

bool resolver__ask(struct resolver *resolver, const struct file *file, uint64_t offset, int tid)
{
    struct source *source = find_source(resolver, file);

    if (source && g_hash_table_contains(source->positions, GSIZE_TO_POINTER(offset)))
        return true;
    if (resolver->places >= MAX_PLACES || (!source && resolver->sources->len >= MAX_FILES))
        return false;
    source = source ?: add_source(resolver, file);
    g_hash_table_insert(source->positions, GSIZE_TO_POINTER(offset), NULL);
    resolver->places++;
    if (file->binary && open_source(resolver, source, file)) {
        g_free(source->root);
        source->root = g_strdup_printf("/proc/%d/root", tid);
        g_array_append_val(source->waiting, offset);
    }
    return true;
}

static void start_lookup(struct resolver *resolver, struct source *source, size_t memory)
{
    struct stat now;

    /* Other code has been written over it. */
    if (!fstat(source->fd, &now) && is_same_file(&now, &source->identity))
        source->lookup =
            lookup__start(source->fd, source->path, source->root, source->waiting, memory);
    resolver->lookups += source->lookup != NULL;
    g_array_set_size(source->waiting, 0);
}

static void keep_position(void *source, uint64_t offset, struct position *position)
{
    g_hash_table_insert(((struct source *)source)->positions, GSIZE_TO_POINTER(offset), position);
}

static void finish_lookup(struct resolver *resolver, struct source *source, bool may_wait)
{
    if (!source->lookup || !lookup__finish(source->lookup, may_wait, keep_position, source))
        return;
    g_clear_pointer(&source->lookup, lookup__free);
    resolver->lookups--;
}

static void advance(struct resolver *resolver, struct source *source, bool may_wait, size_t memory)
{
    finish_lookup(resolver, source, may_wait);
    if (!source->lookup && source->waiting->len &&
        (may_wait || resolver->lookups < MAX_LOOKUPS_BESIDE_CAPTURE))
        start_lookup(resolver, source, memory);
    if (may_wait)
        finish_lookup(resolver, source, true);
    if (source->fd >= 0 && !source->waiting->len) {
        close(source->fd);
        source->fd = -1;
        resolver->open_files--;
    }
}

void resolver__advance(struct resolver *resolver)
{
    for (unsigned i = 0; i < resolver->sources->len; i++)
        advance(resolver, resolver->sources->pdata[i], false, MEMORY_BESIDE_CAPTURE);
}

/* A place is known by its path, so the latest file to have had that path names it. */
static void fill_place(const GPtrArray *sources, struct place *place)
{
    static const struct position nowhere;
    void *found = NULL;

    for (unsigned i = sources->len; i-- > 0;) {
        struct source *source = sources->pdata[i];

        if (g_hash_table_lookup_extended(source->positions, GSIZE_TO_POINTER(place->offset), NULL,
                                         &found)) {
            source->used_ns = clock__now();
            break;
        }
    }

    const struct position *position = found ?: &nowhere;
    place->line = position->line;
    if (!g_strcmp0(place->function, position->function) &&
        !g_strcmp0(place->source, position->source))
        return;
    g_free(place->function);
    g_free(place->source);
    place->function = g_strdup(position->function);
    place->source = g_strdup(position->source);
}

static void fill_places(const struct resolver *resolver, struct profile *profile)
{
    g_autoptr(GHashTable) by_path =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);

    for (unsigned i = 0; i < resolver->sources->len; i++) {
        struct source *source = resolver->sources->pdata[i];

        if (!g_hash_table_contains(by_path, source->path))
            g_hash_table_insert(by_path, source->path, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_path, source->path), source);
    }
    for (unsigned i = 0; i < profile->places->len; i++) {
        struct place *place = profile->places->pdata[i];

        if (place->library == PROFILE_NONE)
            continue;

        const GPtrArray *sources =
            g_hash_table_lookup(by_path, profile->libraries->pdata[place->library]);
        if (sources)
            fill_place(sources, place);
    }
}

static void forget_unused(struct resolver *resolver, uint64_t now)
{
    for (unsigned i = resolver->sources->len; i-- > 0;) {
        const struct source *source = resolver->sources->pdata[i];

        if (source->fd < 0 && !source->lookup && source->used_ns + KEPT_NS < now) {
            resolver->places -= g_hash_table_size(source->positions);
            g_ptr_array_remove_index(resolver->sources, i);
        }
    }
}

void resolver__fill(struct resolver *resolver, struct profile *profile, bool may_wait)
{
    uint64_t start_ns = clock__now();

    for (unsigned i = 0; i < resolver->sources->len; i++) {
        size_t memory = !may_wait                               ? MEMORY_BESIDE_CAPTURE
                        : clock__now() < start_ns + PATIENCE_NS ? MEMORY_AT_END
                                                                : 0;

        advance(resolver, resolver->sources->pdata[i], may_wait, memory);
    }
    fill_places(resolver, profile);
    forget_unused(resolver, start_ns);
}
