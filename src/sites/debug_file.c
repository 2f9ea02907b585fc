#include "sites/debug_file.h"

#include "base/descriptor.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"

enum {
    LARGEST_CHECKSUMMED = 256 << 20,
    CHECKSUM_BLOCK = 32 << 10,
};

/* Opening a FIFO blocks and opening a device acts on it, so look first. Symbols decide where
 * breakpoints go, so they must come from root or from the owner of the code. */
static int open_trusted(const char *path, uint32_t owner)
{
    int handle = open(path, O_PATH | O_CLOEXEC);
    int fd = -1;
    struct stat status;

    if (handle < 0)
        return -1;
    if (fstat(handle, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
        (status.st_uid == 0 || status.st_uid == owner)) {
        g_autofree char *link = descriptor__path(handle);

        fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    }
    close(handle);
    return fd;
}

static bool has_checksum(const struct image *debug, uint32_t expected)
{
    uint8_t block[CHECKSUM_BLOCK];
    uLong checksum = 0;

    if (debug->size > LARGEST_CHECKSUMMED)
        return false;
    for (uint64_t at = 0; at < debug->size; at += CHECKSUM_BLOCK) {
        size_t size = MIN(CHECKSUM_BLOCK, debug->size - at);

        if (!image__read(debug, at, block, size))
            return false;
        checksum = crc32(checksum, block, size);
    }
    return checksum == expected;
}

static bool belongs(const struct debug_search *search, const struct image *debug)
{
    if (debug->full.symbols.size == 0)
        return false;
    if (search->image->build_id && debug->build_id)
        return strcmp(search->image->build_id, debug->build_id) == 0;
    return search->image->debug_link.size && has_checksum(debug, search->checksum);
}

static bool is_match(const struct debug_search *search, int fd)
{
    struct image debug;

    if (!image__open(&debug, fd, "", NULL))
        return false;

    bool found = belongs(search, &debug);
    image__clear(&debug);
    return found;
}

/* .gnu_debuglink holds a file name, padding to four bytes, and that file's CRC-32. */
static void add_linked_places(struct debug_search *search, const char *path, GPtrArray *places)
{
    struct extent link = search->image->debug_link;
    g_autofree char *name = image__string(search->image, link, 0);
    g_autofree char *directory = g_path_get_dirname(path);

    if (!name || strchr(name, '/') ||
        !image__read(search->image, link.offset + (strlen(name) + 4) / 4 * 4, &search->checksum,
                     sizeof search->checksum))
        return;
    g_ptr_array_add(places, g_strdup_printf("%s/%s", directory, name));
    g_ptr_array_add(places, g_strdup_printf("%s/.debug/%s", directory, name));
    g_ptr_array_add(places, g_strdup_printf(DEBUG_DIRECTORY "/%s/%s", directory, name));
}

struct debug_search debug_file__search(const struct image *image, const char *path,
                                       const char *root)
{
    struct debug_search search = {.image = image};
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    const char *roots[] = {root, ""};
    bool has_own_root = root && root[0] && strcmp(root, "/") != 0;

    if (image->build_id)
        g_ptr_array_add(places, g_strdup_printf(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug",
                                                image->build_id, image->build_id + 2));
    add_linked_places(&search, path, places);

    for (size_t which = has_own_root ? 0 : 1; which < G_N_ELEMENTS(roots); which++) {
        for (guint i = 0; i < places->len; i++) {
            g_autofree char *place = g_strconcat(roots[which], places->pdata[i], NULL);
            int fd = open_trusted(place, image->owner);

            if (fd >= 0)
                search.candidates[search.count++] = fd;
        }
    }
    return search;
}

int debug_file__choose(const struct debug_search *search)
{
    int chosen = -1;

    for (unsigned i = 0; i < search->count; i++) {
        if (chosen < 0 && is_match(search, search->candidates[i]))
            chosen = search->candidates[i];
        else
            close(search->candidates[i]);
    }
    return chosen;
}

void debug_file__each_symbol(const struct image *image, const char *path, const char *root,
                             symbol_visitor *visit, void *context)
{
    struct debug_search search = debug_file__search(image, path, root);
    int fd = debug_file__choose(&search);
    struct image debug;

    if (fd < 0)
        return;
    if (image__open(&debug, fd, path, NULL)) {
        symbols__each(&debug, visit, context);
        image__clear(&debug);
    }
    close(fd);
}
