#include "sites/symbols.h"

#include <string.h>

enum {
    BATCH = 1024,
    /* A larger string table is read piece by piece, which is slower. */
    LARGEST_WHOLE_NAMES = 6 << 20,
    MOST_RELOCATIONS = 1 << 20,
    LONGEST_UNSIZED = 256 << 10,
};

struct reader {
    const struct image *image;
    const Elf64_Shdr *sections; /* may be NULL */
    struct extent names;
    char *window;
    uint64_t window_start, window_size;
    bool locals_only, failed;
    symbol_visitor *visit;
    void *context;
};

static const char *name_at(struct reader *reader, uint64_t index)
{
    bool whole = reader->names.size <= LARGEST_WHOLE_NAMES;

    if (index >= reader->names.size)
        return "";

    uint64_t end = MIN(index + IMAGE_LONGEST_NAME, reader->names.size);

    if (index < reader->window_start || end > reader->window_start + reader->window_size) {
        reader->window_start = whole ? 0 : index;
        reader->window_size =
            whole ? reader->names.size : MIN(2 * IMAGE_LONGEST_NAME, reader->names.size - index);
        reader->window = g_realloc(reader->window, reader->window_size);
        reader->failed |= !image__read(reader->image, reader->names.offset + reader->window_start,
                                       reader->window, reader->window_size);
    }

    const char *name = reader->window + (index - reader->window_start);
    return !reader->failed && memchr(name, '\0', end - index) ? name : "";
}

static bool lies_in_code(const struct reader *reader, const Elf64_Sym *raw)
{
    if (!reader->sections)
        return ELF64_ST_TYPE(raw->st_info) != STT_NOTYPE;
    if (raw->st_shndx >= reader->image->header.e_shnum)
        return false;

    const Elf64_Shdr *section = &reader->sections[raw->st_shndx];
    return (section->sh_flags & SHF_EXECINSTR) &&
           raw->st_value - section->sh_addr < section->sh_size;
}

static enum symbol_kind kind_of(const struct reader *reader, const Elf64_Sym *raw)
{
    if (raw->st_shndx == SHN_UNDEF)
        return SYMBOL_IMPORT;
    if (!lies_in_code(reader, raw))
        return SYMBOL_DATA;
    switch (ELF64_ST_TYPE(raw->st_info)) {
    case STT_FUNC:
        return SYMBOL_FUNCTION;
    case STT_GNU_IFUNC:
        return SYMBOL_RESOLVER;
    case STT_NOTYPE:
        return ELF64_ST_BIND(raw->st_info) == STB_LOCAL ? SYMBOL_DATA : SYMBOL_LABEL;
    default:
        return SYMBOL_DATA;
    }
}

static void visit_symbol(struct reader *reader, const Elf64_Sym *raw)
{
    struct symbol symbol = {
        .address = raw->st_value,
        .size = raw->st_size,
        .kind = kind_of(reader, raw),
        .local = ELF64_ST_BIND(raw->st_info) == STB_LOCAL,
    };

    if (symbol.local ? symbol.kind == SYMBOL_DATA : reader->locals_only)
        return;

    const char *name = name_at(reader, raw->st_name);
    const char *version = strchr(name, '@');
    g_autofree char *plain = version ? g_strndup(name, version - name) : NULL;

    symbol.name = plain ? plain : name;
    if (symbol.name[0])
        reader->visit(&symbol, reader->context);
}

static bool visit_table(struct reader reader, const struct symbol_table *table)
{
    uint64_t count = table->symbols.size / sizeof(Elf64_Sym);
    Elf64_Sym batch[BATCH];

    reader.names = table->names;
    for (uint64_t first = 0; first < count && !reader.failed; first += BATCH) {
        size_t size = MIN(BATCH, count - first);

        reader.failed = !image__read(reader.image, table->symbols.offset + first * sizeof *batch,
                                     batch, size * sizeof *batch);
        for (size_t i = 0; i < size && !reader.failed; i++)
            visit_symbol(&reader, &batch[i]);
    }
    g_free(reader.window);
    return !reader.failed;
}

bool symbols__each(const struct image *image, symbol_visitor *visit, void *context)
{
    g_autofree Elf64_Shdr *sections = image__sections(image);
    struct reader reader = {
        .image = image,
        .sections = sections,
        .visit = visit,
        .context = context,
    };

    if (image->header.e_shnum && !sections)
        return false;
    if (!visit_table(reader, &image->dynamic))
        return false;
    /* A library's .dynsym already holds all its global symbols. */
    reader.locals_only = image->soname && image->dynamic.symbols.size &&
                         image->header.e_type == ET_DYN && !image->marked_pie;
    return visit_table(reader, &image->full);
}

struct bounds {
    uint64_t address, start, end;
    uint64_t unsized; /* the nearest function below `address` that states no size */
    bool covered;
};

static void narrow(const struct symbol *symbol, void *context)
{
    struct bounds *bounds = context;

    if (symbol->kind != SYMBOL_FUNCTION || bounds->covered)
        return;
    if (symbol->address > bounds->address)
        bounds->end = MIN(bounds->end, symbol->address);
    else if (symbol->size == 0)
        bounds->unsized = MAX(bounds->unsized, symbol->address);
    else if (bounds->address - symbol->address >= symbol->size)
        bounds->start = MAX(bounds->start, symbol->address + symbol->size);
    else
        *bounds = (struct bounds){
            .start = symbol->address, .end = symbol->address + symbol->size, .covered = true};
}

bool symbols__function_at(const struct image *image, uint64_t address, uint64_t *start,
                          uint64_t *end)
{
    struct bounds bounds = {.address = address, .end = UINT64_MAX};

    symbols__each(image, narrow, &bounds);
    if (bounds.unsized && bounds.unsized >= bounds.start &&
        address - bounds.unsized < LONGEST_UNSIZED) {
        bounds.start = bounds.unsized;
        bounds.end = MIN(bounds.end, bounds.start + LONGEST_UNSIZED);
        bounds.covered = true;
    }
    *start = bounds.start;
    *end = bounds.end;
    return bounds.covered;
}

/* Returns the symbol's index, or 0. */
static uint64_t find_relocation(const struct image *image, struct extent table, uint64_t slot)
{
    uint64_t count = MIN(table.size / sizeof(Elf64_Rela), MOST_RELOCATIONS);
    Elf64_Rela batch[BATCH];

    for (uint64_t first = 0; first < count; first += BATCH) {
        size_t size = MIN(BATCH, count - first);

        if (!image__read(image, table.offset + first * sizeof *batch, batch, size * sizeof *batch))
            break;
        for (size_t i = 0; i < size; i++) {
            if (batch[i].r_offset == slot)
                return ELF64_R_SYM(batch[i].r_info);
        }
    }
    return 0;
}

char *symbols__bound_to(const struct image *image, uint64_t slot, Elf64_Sym *symbol)
{
    uint64_t index = 0;

    for (size_t i = 0; slot && !index && i < G_N_ELEMENTS(image->relocations); i++)
        index = find_relocation(image, image->relocations[i], slot);
    if (!index || index >= image->dynamic.symbols.size / sizeof *symbol ||
        !image__read(image, image->dynamic.symbols.offset + index * sizeof *symbol, symbol,
                     sizeof *symbol))
        return NULL;
    return image__string(image, image->dynamic.names, symbol->st_name);
}
