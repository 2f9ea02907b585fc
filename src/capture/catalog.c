#include "capture/catalog.h"

#include "base/clock.h"
#include "capture/notes.h"
#include "capture/numbering.h"
#include "capture/policy.h"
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

struct catalog {
    struct targets *targets;
    struct run *run;
    GPtrArray *files;
    GHashTable *by_mapping; /* what the kernel says of a mapping -> struct file */
    GHashTable *by_inode;   /* what fstat says -> struct file */
    struct numbering *numbering;
    unsigned found, refused;
    struct catalog_listener listener;
};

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
    catalog->numbering = numbering__new();
    if (listener)
        catalog->listener = *listener;
    return catalog;
}

void catalog__free(struct catalog *catalog)
{
    if (!catalog)
        return;
    numbering__free(catalog->numbering);
    g_hash_table_unref(catalog->by_inode);
    g_hash_table_unref(catalog->by_mapping);
    g_ptr_array_unref(catalog->files);
    g_free(catalog);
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
    file->traits = *binary__traits(file->binary);
    file->plans = plan__routines(file->binary, catalog->targets);
    if (!file->plans->len)
        return;
    if (!numbering__add_file(catalog->numbering, file, catalog->run)) {
        catalog->refused++;
        notes__add(catalog->run, "%s was not probed: there are too many targets; name fewer.",
                   file->path);
        file->lost_ns = LOST_FROM_START;
        file->crowded_out = true;
        return;
    }
    catalog->found += file->routines->len;
    file->implementation = implementation__find(
        file->binary, ((struct routine_plan *)file->plans->pdata[file->plans->len / 2])->group);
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

static char *inode_key(const struct stat *status)
{
    return g_strdup_printf("%lx %lx", status->st_dev, status->st_ino);
}

static struct file *adopt(struct catalog *catalog, int fd, const char *path, const char *root,
                          uint32_t owner)
{
    struct stat status = {0};

    fstat(fd, &status);

    g_autofree char *key = inode_key(&status);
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
    catalog__forget(catalog, file);

    g_autofree char *key = inode_key(&file->identity);
    if (catalog->listener.on_close && !g_hash_table_contains(catalog->by_inode, key))
        catalog->listener.on_close(catalog->listener.context, file);
    g_clear_pointer(&file->binary, binary__close);
    close(file->fd);
    file->fd = -1;
    file->leased = false;
}

static void drop_routines(struct catalog *catalog, const struct file *file)
{
    if (!file->routines->len)
        return;
    if (catalog->listener.on_drop)
        catalog->listener.on_drop(catalog->listener.context, file);
    numbering__drop_file(catalog->numbering, file);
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

struct target_routine *catalog__routine(const struct catalog *catalog, uint32_t number)
{
    return numbering__routine(catalog->numbering, number);
}

const GPtrArray *catalog__routines(const struct catalog *catalog)
{
    return numbering__routines(catalog->numbering);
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
