#include "scale/sources.h"

#include "base/descriptor.h"
#include "sites/lookup.h"
#include "sites/symbols.h"
#include "targets/symbol.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define DWARF_BYTES (1ULL << 30)
#define LONGEST_LINE 200

/* A lookup takes return addresses, and describes the byte before each. */
static void take_position(void *positions, uint64_t offset, struct position *position)
{
    g_hash_table_insert(positions, GSIZE_TO_POINTER(offset - 1), position);
}

GHashTable *sources__at(const struct invoker *invoker, const char *path, const GArray *offsets)
{
    GHashTable *positions = g_hash_table_new_full(NULL, NULL, NULL, position__free);
    g_autoptr(GArray) following = g_array_copy((GArray *)offsets);
    int fd = descriptor__open_regular(path);

    if (fd < 0)
        return positions;
    for (guint i = 0; i < following->len; i++)
        g_array_index(following, uint64_t, i)++;

    /* Only from root can the lookup's child give up root for good. */
    invoker__resign(invoker);
    struct lookup *lookup = lookup__start(fd, path, "/", following, DWARF_BYTES);
    if (lookup) {
        lookup__finish(lookup, true, take_position, positions);
        lookup__free(lookup);
    }
    invoker__assume(invoker);
    close(fd);
    return positions;
}

struct search {
    const struct image *image;
    const char *name;
    GArray *offsets;
};

static void match_symbol(const struct symbol *symbol, void *context)
{
    struct search *search = context;
    g_autofree char *plain = strstr(symbol->name, "omp_") ? symbol__demangle(symbol->name) : NULL;

    if (symbol->kind == SYMBOL_FUNCTION &&
        (g_str_equal(symbol->name, search->name) || !g_strcmp0(plain, search->name))) {
        uint64_t offset = image__extent(search->image, symbol->address, PF_X).offset;

        g_array_append_val(search->offsets, offset);
    }
}

char *sources__of_function(const struct invoker *invoker, const char *path, const char *name)
{
    g_autoptr(GArray) offsets = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    int fd = descriptor__open_regular(path);
    struct image image;

    if (fd < 0)
        return NULL;
    if (image__open(&image, fd, path, NULL)) {
        symbols__each(&image, match_symbol, &(struct search){&image, name, offsets});
        image__clear(&image);
    }
    close(fd);
    if (offsets->len != 1)
        return NULL;

    g_autoptr(GHashTable) positions = sources__at(invoker, path, offsets);
    const struct position *position =
        g_hash_table_lookup(positions, GSIZE_TO_POINTER(g_array_index(offsets, uint64_t, 0)));
    if (!position || !position->source || !position->line)
        return NULL;

    g_autofree char *file = g_path_get_basename(position->source);
    return g_strdup_printf("%s:%u", file, position->line);
}

char *sources__line(const char *path, unsigned line)
{
    int fd = descriptor__open_regular(path), byte = 0;
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    char text[LONGEST_LINE];

    if (!file)
        return NULL;
    while (line > 1 && (byte = getc(file)) > 0)
        line -= byte == '\n';

    bool is_read = line == 1 && fgets(text, sizeof(text), file);
    fclose(file);
    return is_read ? g_strdup(g_strstrip(g_strdelimit(text, "\t", ' '))) : NULL;
}
