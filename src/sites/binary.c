#include "sites/binary_private.h"

#include "sites/cfi.h"
#include "sites/debug_file.h"
#include "sites/traits.h"

struct binary *binary__open(int fd, const char *path, const char *root, GError **error)
{
    struct image image;

    if (!image__open(&image, fd, path, error))
        return NULL;

    struct binary *binary = g_new0(struct binary, 1);

    binary->image = image;
    binary->path = g_strdup(path);
    binary->root = g_strdup(root);
    if (traits__read(binary))
        return binary;
    binary__close(binary);
    error__fail(error, "cannot probe %s: its symbols cannot be read; check the file and try again",
                path);
    return NULL;
}

void binary__close(struct binary *binary)
{
    if (!binary)
        return;
    image__clear(&binary->image);
    fde_index__clear(&binary->fdes);
    g_free(binary->frames);
    g_free(binary->path);
    g_free(binary->root);
    g_free(binary);
}

const struct binary_traits *binary__traits(const struct binary *binary)
{
    return &binary->traits;
}

bool binary__each_symbol(const struct binary *binary, bool with_names, symbol_visitor *visit,
                         void *context)
{
    if (!symbols__each(&binary->image, visit, context))
        return false;
    if (binary->image.full.symbols.size == 0 && (with_names || binary->traits.is_program))
        debug_file__each_symbol(&binary->image, binary->path, binary->root, visit, context);
    return true;
}

bool binary__find_fde(struct binary *binary, uint64_t address, struct fde *fde)
{
    return fde__find(&binary->image, &binary->fdes, address, fde);
}

bool binary__may_be_bare(struct binary *binary, uint64_t address)
{
    g_auto(fde_t) fde = {0};

    return !binary__find_fde(binary, address, &fde) ||
           frame_rule__is_bare(cfi__rule(&fde, address));
}

uint64_t binary__code_offset(const struct binary *binary, uint64_t address)
{
    return image__extent(&binary->image, address, PF_X).offset;
}

struct site binary__site(const struct binary *binary, const struct instruction *instruction)
{
    return (struct site){binary__code_offset(binary, instruction->address), instruction->emulated};
}
