#include "capture/catalog.h"

#include "base/clock.h"
#include "capture/notes.h"
#include "capture/policy.h"
#include "maps.h"
#include "sites/implementation.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#define MAX_IDLE_FILES 512
/* On a node; descriptors beyond these are for links, lookups and the output. */
#define MAX_OPEN_FILES 16384
#define SPARE_DESCRIPTORS 256
#define IDLE_NS (10 * SECOND)
/* Calibration uses the last few probe numbers. */
#define LAST_PROBE (MAX_PROBES - 16)

struct catalog {
    struct targets *targets;
    struct run *run;
    GPtrArray *files;
    GHashTable *by_mapping; /* what the kernel says of a mapping -> struct file */
    GHashTable *by_inode;   /* what fstat says -> struct file */
    GHashTable *families;   /* name -> struct family */
    GPtrArray *routines;    /* in the order of their numbers */
    uint32_t next_probe;
    unsigned found, refused;
    struct catalog_listener listener;
};

static void free_routine(void *pointer)
{
    struct target_routine *routine = pointer;

    g_clear_pointer(&routine->returns, g_array_unref);
    g_free(routine);
}

static void free_family(void *pointer)
{
    for (struct family *family = pointer, *next; family; family = next) {
        next = family->next;
        g_ptr_array_unref(family->routines);
        g_free(family);
    }
}

static void free_file(void *pointer)
{
    struct file *file = pointer;

    g_clear_pointer(&file->binary, binary__close);
    g_clear_pointer(&file->plans, g_ptr_array_unref);
    g_ptr_array_unref(file->routines);
    g_array_unref(file->extents);
    close(file->fd);
    g_clear_error(&file->fault);
    g_free(file->path);
    g_free(file);
}

static guint hash_mapping(const void *mapping)
{
    return ((const struct code_mapping *)mapping)->inode;
}

/* Btrfs subvolumes share a device here, so the inode alone is not enough. */
static gboolean maps_same_file(const void *left, const void *right)
{
    const struct code_mapping *a = left, *b = right;

    return a->inode == b->inode && a->device == b->device && g_str_equal(a->path, b->path);
}

static struct code_mapping *copy_mapping(const struct code_mapping *mapping)
{
    struct code_mapping *copy = g_memdup2(mapping, sizeof(*mapping));

    copy->path = g_strdup(mapping->path);
    return copy;
}

static void free_mapping(void *mapping)
{
    g_free(((struct code_mapping *)mapping)->path);
    g_free(mapping);
}

struct catalog *catalog__new(struct targets *targets, struct run *run,
                             const struct catalog_listener *listener)
{
    struct catalog *catalog = g_new0(struct catalog, 1);

    catalog->targets = targets;
    catalog->run = run;
    catalog->files = g_ptr_array_new_with_free_func(free_file);
    catalog->by_mapping = g_hash_table_new_full(hash_mapping, maps_same_file, free_mapping, NULL);
    catalog->by_inode = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    catalog->families = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_family);
    catalog->routines = g_ptr_array_new_with_free_func(free_routine);
    catalog->next_probe = 1;
    if (listener)
        catalog->listener = *listener;
    return catalog;
}

void catalog__free(struct catalog *catalog)
{
    if (!catalog)
        return;
    g_ptr_array_unref(catalog->routines);
    g_hash_table_unref(catalog->families);
    g_hash_table_unref(catalog->by_inode);
    g_hash_table_unref(catalog->by_mapping);
    g_ptr_array_unref(catalog->files);
    g_free(catalog);
}

static struct family *family_named(struct catalog *catalog, const char *name)
{
    struct family *family = g_hash_table_lookup(catalog->families, name);

    if (!family) {
        family = g_new0(struct family, 1);
        family->number = g_hash_table_size(catalog->families);
        family->routines = g_ptr_array_new();
        family->first = family;
        g_hash_table_insert(catalog->families, (void *)name, family);
    }
    return family;
}

static uint32_t probes_of(const struct routine_plan *plan)
{
    return plan->bodies->len + EXTRA_PROBES;
}

/* Moves next_probe to the next run of free numbers that is long enough, so that a number is used
 * again as late as can be. `place` gets the index in catalog.routines that goes with it. */
static bool find_numbers(struct catalog *catalog, uint32_t count, unsigned *place)
{
    const GPtrArray *routines = catalog->routines;

    for (uint32_t least = catalog->next_probe;; least = 1) {
        uint32_t from = least;

        for (*place = 0; *place < routines->len; ++*place) {
            const struct target_routine *routine = routines->pdata[*place];

            if (routine->number >= from + count)
                break;
            from = MAX(from, routine->number + probes_of(routine->plan));
        }
        if (from + count <= LAST_PROBE) {
            catalog->next_probe = from;
            return true;
        }
        if (least == 1)
            return false;
    }
}

static void add_routine(struct catalog *catalog, struct file *file, const struct routine_plan *plan,
                        unsigned place)
{
    struct target_routine *routine = g_new0(struct target_routine, 1);

    routine->number = catalog->next_probe;
    routine->file = file;
    routine->family = family_named(catalog, plan->family);
    routine->plan = plan;
    catalog->next_probe += probes_of(plan);
    catalog->found++;
    g_ptr_array_insert(catalog->routines, place, routine);
    g_ptr_array_add(routine->family->routines, routine);
    g_ptr_array_add(file->routines, routine);
    for (unsigned i = 0; i < plan->bodies->len; i++) {
        struct routine_body extent = {&g_array_index(plan->bodies, struct body, i), routine};

        g_array_append_val(file->extents, extent);
    }
}

static int by_start(const void *left, const void *right)
{
    const struct routine_body *a = left, *b = right;

    return (a->body->start > b->body->start) - (a->body->start < b->body->start);
}

/* IFUNC symbols can share an implementation, whose calls cannot be told apart. */
static const char *shares_code(GHashTable *entries, const struct routine_plan *plan)
{
    for (unsigned i = 0; i < plan->bodies->len; i++)
        if (!g_hash_table_add(entries, &g_array_index(plan->bodies, struct body, i).entry.offset))
            return "it shares its code with another target, under which its calls are counted";
    return NULL;
}

static bool may_have_probes(const struct catalog *catalog, uint32_t owner, uint32_t more)
{
    uint64_t own = 0, used = 0;

    for (unsigned i = 0; i < catalog->routines->len; i++) {
        const struct target_routine *routine = catalog->routines->pdata[i];

        used += probes_of(routine->plan);
        own += routine->file->owner == owner ? probes_of(routine->plan) : 0;
    }
    return owner == ANY_OWNER || policy__is_fair(own, more, used, LAST_PROBE);
}

static bool may_open(const struct catalog *catalog, uint32_t owner)
{
    struct rlimit limit = {0};
    uint64_t own = 0;

    if (owner == ANY_OWNER)
        return true;
    getrlimit(RLIMIT_NOFILE, &limit);
    for (unsigned i = 0; i < catalog->files->len; i++)
        own += ((struct file *)catalog->files->pdata[i])->owner == owner;
    return policy__is_fair(own, 1, catalog->files->len,
                           MIN(limit.rlim_cur - MIN(limit.rlim_cur / 2,
                                                    SPARE_DESCRIPTORS + 3 * g_get_num_processors()),
                               MAX_OPEN_FILES));
}

static void plan_file(struct catalog *catalog, struct file *file)
{
    g_autoptr(GHashTable) entries = g_hash_table_new(g_int64_hash, g_int64_equal);

    file->traits = *binary__traits(file->binary);
    file->plans = plan__routines(file->binary, catalog->targets);

    uint32_t count = 0;
    unsigned place = 0;
    for (unsigned i = 0; i < file->plans->len; i++)
        count += MIN(probes_of(file->plans->pdata[i]), MAX_PROBES - count);
    if (count &&
        !(may_have_probes(catalog, file->owner, count) && find_numbers(catalog, count, &place))) {
        catalog->refused++;
        notes__add(catalog->run, "%s was not probed: there are too many targets; name fewer.",
                   file->path);
        file->lost_ns = 1;
        file->crowded_out = true;
        return;
    }
    if (count)
        file->implementation = implementation__find(
            file->binary, ((struct routine_plan *)file->plans->pdata[file->plans->len / 2])->group);
    for (unsigned i = 0; i < file->plans->len; i++) {
        const struct routine_plan *plan = file->plans->pdata[i];
        const char *problem = plan->problem ? plan->problem : shares_code(entries, plan);

        if (problem)
            notes__add(catalog->run, "%s in %s was not probed: %s.", plan->name, file->path,
                       problem);
        else
            add_routine(catalog, file, plan, place++);
    }
    g_array_sort(file->extents, by_start);
}

static struct file *read_file(struct catalog *catalog, int fd, const char *path, const char *root,
                              uint32_t owner)
{
    struct file *file = g_new0(struct file, 1);
    struct statfs system;

    file->owner = owner;
    file->path = proc__plain_path(path);
    file->fd = fd;
    file->implementation = "unknown";
    fstat(fd, &file->identity);
    file->is_on_overlay = !fstatfs(fd, &system) && system.f_type == OVERLAYFS_SUPER_MAGIC;
    file->routines = g_ptr_array_new();
    file->extents = g_array_new(FALSE, FALSE, sizeof(struct routine_body));
    file->binary = binary__open(fd, file->path, root, &file->fault);
    if (file->binary)
        plan_file(catalog, file);
    else if (!g_str_has_prefix(path, "/memfd:")) /* as JIT compilers map */
        notes__add(catalog->run, "Skipped: %s.", file->fault->message);
    g_ptr_array_add(catalog->files, file);
    if (catalog->listener.on_open)
        catalog->listener.on_open(catalog->listener.context, file);
    return file;
}

/* We keep every known file open, so its inode number cannot have gone to another. */
static struct file *take_if_unchanged(struct file *file, uint64_t mapped_ns, uint32_t owner)
{
    /* Where one user had no room for it, another may. */
    if (!file || (file->crowded_out && file->owner != owner))
        return NULL;
    if (file->checked_ns <= mapped_ns) {
        uint64_t now = clock__now();

        if (file__is_changing(file) || file__may_be_copied_up(file))
            return NULL;
        file->checked_ns = now;
    }
    file->users++;
    file->idle_ns = 0;
    return file;
}

/* Each overlay mount shows an image's files under a device of its own, yet the kernel probes the
 * file below them all. */
static struct file *find_twin(const struct catalog *catalog, int fd, const struct stat *status)
{
    for (unsigned i = 0; i < catalog->files->len; i++) {
        struct file *file = catalog->files->pdata[i];

        if (file->identity.st_size == status->st_size &&
            file->identity.st_mtim.tv_sec == status->st_mtim.tv_sec && file->fd >= 0 &&
            !file->lost_ns && !file__is_changing(file) && !file__may_be_copied_up(file) &&
            proc__share_pages(fd, file->fd)) {
            file->users++;
            file->idle_ns = 0;
            return file;
        }
    }
    return NULL;
}

static struct file *adopt(struct catalog *catalog, int fd, const char *path, const char *root,
                          uint32_t owner)
{
    struct stat status = {0};

    fstat(fd, &status);

    g_autofree char *key = g_strdup_printf("%lx %lx", status.st_dev, status.st_ino);
    struct file *file =
        take_if_unchanged(g_hash_table_lookup(catalog->by_inode, key), UINT64_MAX, owner)
            ?: find_twin(catalog, fd, &status);
    if (file) {
        close(fd);
        return file;
    }
    if (!may_open(catalog, owner)) {
        close(fd);
        errno = EMFILE;
        return NULL;
    }
    file = read_file(catalog, fd, path, root, owner);
    file->users = 1;
    g_hash_table_insert(catalog->by_inode, g_steal_pointer(&key), file);
    return file;
}

struct file *catalog__opened_file(struct catalog *catalog, int fd, const char *path,
                                  const char *root)
{
    return adopt(catalog, fd, path, root, ANY_OWNER);
}

struct file *catalog__mapped_file(struct catalog *catalog, int tid,
                                  const struct code_mapping *mapping, uint64_t mapped_ns,
                                  uint32_t owner)
{
    struct file *file =
        take_if_unchanged(g_hash_table_lookup(catalog->by_mapping, mapping), mapped_ns, owner);

    if (file)
        return file;

    int fd = proc__open_mapped(tid, mapping);
    if (fd < 0) {
        errno = -fd;
        return NULL;
    }

    g_autofree char *root = g_strdup_printf("/proc/%d/root", tid);
    struct stat status = {0};

    fstat(fd, &status);
    file = adopt(catalog, fd, mapping->path, root, owner);

    bool is_own_mount = file && file->identity.st_dev == status.st_dev;
    /* The device of another mount than the one that we hold open can pass to a different one. */
    if (is_own_mount)
        g_hash_table_insert(catalog->by_mapping, copy_mapping(mapping), file);
    return file;
}

static gboolean is_file(void *key, void *value, void *file)
{
    (void)key;
    return value == file;
}

void catalog__forget(struct catalog *catalog, struct file *file)
{
    g_hash_table_foreach_remove(catalog->by_mapping, is_file, file);
    g_hash_table_foreach_remove(catalog->by_inode, is_file, file);
}

void catalog__close(struct catalog *catalog, struct file *file)
{
    if (file->fd < 0)
        return;
    if (catalog->listener.on_close)
        catalog->listener.on_close(catalog->listener.context, file);
    catalog__forget(catalog, file);
    g_clear_pointer(&file->binary, binary__close);
    close(file->fd);
    file->fd = -1;
    file->leased = false;
}

static void drop_routines(struct catalog *catalog, const struct file *file)
{
    guint place;

    if (!file->routines->len ||
        !g_ptr_array_find(catalog->routines, file->routines->pdata[0], &place))
        return;
    if (catalog->listener.on_drop)
        catalog->listener.on_drop(catalog->listener.context, file);
    for (unsigned i = 0; i < file->routines->len; i++) {
        struct target_routine *routine = file->routines->pdata[i];

        g_ptr_array_remove(routine->family->routines, routine);
    }
    g_ptr_array_remove_range(catalog->routines, place, file->routines->len);
    catalog__give_second_chance(catalog);
}

void catalog__trim(struct catalog *catalog)
{
    uint64_t now = clock__now();
    unsigned idle = 0;

    for (unsigned i = catalog->files->len; i-- > 0;) {
        struct file *file = catalog->files->pdata[i];

        if (file->users)
            continue;
        file->idle_ns = file->idle_ns ?: now;
        if (++idle > MAX_IDLE_FILES || now > file->idle_ns + IDLE_NS) {
            drop_routines(catalog, file);
            catalog__close(catalog, file);
            g_ptr_array_remove_index_fast(catalog->files, i);
        }
    }
}

void catalog__give_second_chance(struct catalog *catalog)
{
    for (unsigned i = 0; i < catalog->files->len; i++) {
        struct file *file = catalog->files->pdata[i];

        if (file->crowded_out)
            catalog__forget(catalog, file);
        file->crowded_out = false;
    }
}

static int compare_number(const void *key, const void *element)
{
    uint32_t number = *(const uint32_t *)key;
    const struct target_routine *routine = *(void *const *)element;

    return (number > routine->number) - (number < routine->number);
}

struct target_routine *catalog__routine(const struct catalog *catalog, uint32_t number)
{
    const GPtrArray *routines = catalog->routines;
    struct target_routine **found = routines->len ? bsearch(&number, routines->pdata, routines->len,
                                                            sizeof(void *), compare_number)
                                                  : NULL;

    return found ? *found : NULL;
}

const GPtrArray *catalog__routines(const struct catalog *catalog)
{
    return catalog->routines;
}

unsigned catalog__found(const struct catalog *catalog)
{
    return catalog->found;
}

unsigned catalog__refused(const struct catalog *catalog)
{
    return catalog->refused;
}

uint32_t routine__index(const struct target_routine *routine, struct profile *profile)
{
    return profile__routine(profile, profile__library(profile, routine->file->path),
                            routine->plan->name, routine->plan->group);
}
