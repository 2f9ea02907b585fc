#include "sites/image.h"

#include <errno.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST_DYNAMIC = 64 << 10,
    LARGEST_NOTES = 4096,
    LARGEST_SECTION_NAMES = 4 << 20,
    LARGEST_HASH_BUCKETS = 4 << 20,
    LONGEST_HASH_CHAIN = 4096,
    LONGEST_BUILD_ID = 64,
};

static bool holds(const struct image *image, uint64_t offset, uint64_t size)
{
    return offset <= image->size && size <= image->size - offset;
}

bool image__read(const struct image *image, uint64_t offset, void *buffer, size_t size)
{
    if (!holds(image, offset, size))
        return false;
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(image->fd, (char *)buffer + done, size - done, (off_t)(offset + done));

        if (got > 0)
            done += got;
        else if (got == 0 || errno != EINTR)
            return false;
    }
    return true;
}

/* Returns a copy with a NUL after it, or NULL. */
static void *read_copy(const struct image *image, uint64_t offset, uint64_t size, uint64_t limit)
{
    if (size == 0 || size > limit || !holds(image, offset, size))
        return NULL;

    char *copy = g_malloc(size + 1);

    copy[size] = '\0';
    if (image__read(image, offset, copy, size))
        return copy;
    g_free(copy);
    return NULL;
}

Elf64_Shdr *image__sections(const struct image *image)
{
    return read_copy(image, image->header.e_shoff, image->header.e_shnum * sizeof(Elf64_Shdr),
                     UINT64_MAX);
}

char *image__string(const struct image *image, struct extent strings, uint64_t index)
{
    if (index >= strings.size)
        return NULL;

    g_autofree char *text = read_copy(image, strings.offset + index,
                                      MIN(strings.size - index, IMAGE_LONGEST_NAME), UINT64_MAX);
    return g_strdup(text);
}

const Elf64_Phdr *image__segment(const struct image *image, uint32_t type)
{
    for (unsigned i = 0; i < image->header.e_phnum; i++) {
        if (image->segments[i].p_type == type)
            return &image->segments[i];
    }
    return NULL;
}

static bool is_loaded(const Elf64_Phdr *segment, uint32_t flags)
{
    return segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags;
}

struct extent image__extent(const struct image *image, uint64_t address, uint32_t flags)
{
    for (unsigned i = 0; i < image->header.e_phnum; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        uint64_t into = address - segment->p_vaddr;

        if (is_loaded(segment, flags) && into < segment->p_filesz)
            return (struct extent){segment->p_offset + into, segment->p_filesz - into};
    }
    return (struct extent){0, 0};
}

bool image__code_address(const struct image *image, uint64_t offset, uint64_t *address)
{
    for (unsigned i = 0; i < image->header.e_phnum; i++) {
        const Elf64_Phdr *segment = &image->segments[i];

        if (is_loaded(segment, PF_X) && offset - segment->p_offset < segment->p_filesz) {
            *address = segment->p_vaddr + (offset - segment->p_offset);
            return true;
        }
    }
    return false;
}

bool image__read_address(const struct image *image, uint64_t address, void *buffer, size_t size)
{
    struct extent extent = image__extent(image, address, 0);

    return size <= extent.size && image__read(image, extent.offset, buffer, size);
}

uint8_t *image__code(const struct image *image, uint64_t address, uint64_t size, struct code *code)
{
    struct extent extent = image__extent(image, address, PF_X);
    uint8_t *bytes =
        read_copy(image, extent.offset, MIN(size, extent.size), IMAGE_LARGEST_FUNCTION);

    *code = (struct code){address, bytes, bytes ? MIN(size, extent.size) : 0};
    return bytes;
}

uint64_t image__stub_slot(const struct image *image, uint64_t address)
{
    struct code code;
    g_autofree uint8_t *bytes = image__code(image, address, ARCH_LONGEST_STUB, &code);

    return bytes ? arch__stub_slot(&code) : 0;
}

static struct extent contents(const Elf64_Shdr *section)
{
    return (struct extent){section->sh_offset, section->sh_size};
}

static void note_section(struct image *image, const Elf64_Shdr *section, const char *name)
{
    if (strcmp(name, ".gnu_debuglink") == 0) {
        image->debug_link = contents(section);
    } else if (strcmp(name, ".eh_frame") == 0) {
        image->eh_frame = section->sh_addr;
        image->eh_frame_size = section->sh_size;
    } else if (strcmp(name, ".go.buildinfo") == 0 || strcmp(name, ".note.go.buildid") == 0 ||
               g_str_has_suffix(name, ".gopclntab")) {
        image->has_go_sections = true;
    }
}

static void read_sections(struct image *image, Elf *elf)
{
    size_t names_index = image->header.e_shstrndx;
    const Elf64_Shdr *names = elf64_getshdr(elf_getscn(elf, names_index));
    bool has_names =
        names && names->sh_size <= LARGEST_SECTION_NAMES && !(names->sh_flags & SHF_COMPRESSED);

    for (Elf_Scn *next = NULL; (next = elf_nextscn(elf, next));) {
        const Elf64_Shdr *section = elf64_getshdr(next);

        if (!section)
            return;

        const char *name = has_names ? elf_strptr(elf, names_index, section->sh_name) : NULL;
        const Elf64_Shdr *linked = elf64_getshdr(elf_getscn(elf, section->sh_link));

        if (name)
            note_section(image, section, name);
        if (linked && (section->sh_type == SHT_SYMTAB || section->sh_type == SHT_DYNSYM))
            *(section->sh_type == SHT_SYMTAB ? &image->full : &image->dynamic) =
                (struct symbol_table){contents(section), contents(linked)};
    }
}

/* Without section headers, only the hash table tells how many dynamic symbols there are: the last
 * one ends the chain of the highest bucket. */
static uint64_t count_hashed_symbols(const struct image *image, uint64_t gnu_hash)
{
    struct {
        uint32_t buckets, first_symbol, filter_words, filter_shift;
    } header;

    if (!image__read_address(image, gnu_hash, &header, sizeof header))
        return 0;

    uint64_t at = image__extent(image, gnu_hash, 0).offset + sizeof header +
                  header.filter_words * sizeof(uint64_t);
    g_autofree uint32_t *buckets =
        read_copy(image, at, header.buckets * sizeof(uint32_t), LARGEST_HASH_BUCKETS);
    uint64_t last = 0;

    for (uint32_t i = 0; buckets && i < header.buckets; i++)
        last = MAX(last, buckets[i]);
    if (last < header.first_symbol)
        return header.first_symbol;

    at += (header.buckets + last - header.first_symbol) * sizeof(uint32_t);
    for (uint32_t i = 0, hash; i < LONGEST_HASH_CHAIN; i++) {
        if (!image__read(image, at + i * sizeof hash, &hash, sizeof hash) || (hash & 1))
            return last + i + 1;
    }
    return 0;
}

static struct extent table_at(const struct image *image, uint64_t address, uint64_t size)
{
    struct extent extent = image__extent(image, address, 0);

    return (struct extent){extent.offset, MIN(size, extent.size)};
}

static void read_dynamic(struct image *image)
{
    const Elf64_Phdr *segment = image__segment(image, PT_DYNAMIC);
    g_autofree Elf64_Dyn *entries =
        segment ? read_copy(image, segment->p_offset, segment->p_filesz, LARGEST_DYNAMIC) : NULL;
    uint64_t values[DT_NUM] = {0};
    uint64_t gnu_hash = 0;
    uint32_t hashed = 0;

    if (!entries)
        return;
    for (size_t i = 0; i < segment->p_filesz / sizeof *entries && entries[i].d_tag; i++) {
        if (entries[i].d_tag > 0 && entries[i].d_tag < DT_NUM)
            values[entries[i].d_tag] = entries[i].d_un.d_val;
        else if (entries[i].d_tag == DT_GNU_HASH)
            gnu_hash = entries[i].d_un.d_ptr;
        else if (entries[i].d_tag == DT_FLAGS_1)
            image->marked_pie = entries[i].d_un.d_val & DF_1_PIE;
    }

    struct extent names = table_at(image, values[DT_STRTAB], values[DT_STRSZ]);

    image->soname = values[DT_SONAME] ? image__string(image, names, values[DT_SONAME]) : NULL;
    image->relocations[0] = table_at(image, values[DT_JMPREL], values[DT_PLTRELSZ]);
    image->relocations[1] = table_at(image, values[DT_RELA], values[DT_RELASZ]);
    if (image->dynamic.symbols.size)
        return;
    if (gnu_hash)
        hashed = count_hashed_symbols(image, gnu_hash);
    else if (!values[DT_HASH] ||
             !image__read_address(image, values[DT_HASH] + sizeof hashed, &hashed, sizeof hashed))
        return;
    image->dynamic.symbols = table_at(image, values[DT_SYMTAB], hashed * sizeof(Elf64_Sym));
    image->dynamic.names = names;
}

static char *find_build_id(Elf_Data *notes)
{
    size_t name_at, content_at;
    GElf_Nhdr note;

    for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name_at, &content_at));) {
        const uint8_t *bytes = notes->d_buf;

        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
            memcmp(bytes + name_at, "GNU", 4) == 0 && note.n_descsz >= 2 &&
            note.n_descsz <= LONGEST_BUILD_ID) {
            GString *text = g_string_new(NULL);

            for (uint32_t i = 0; i < note.n_descsz; i++)
                g_string_append_printf(text, "%02x", bytes[content_at + i]);
            return g_string_free(text, FALSE);
        }
    }
    return NULL;
}

static void read_build_id(struct image *image, Elf *elf)
{
    for (unsigned i = 0; i < image->header.e_phnum && !image->build_id; i++) {
        const Elf64_Phdr *segment = &image->segments[i];

        if (segment->p_type == PT_NOTE && segment->p_filesz <= LARGEST_NOTES)
            image->build_id = find_build_id(
                elf_getdata_rawchunk(elf, segment->p_offset, segment->p_filesz,
                                     segment->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR));
    }
}

/* Only once the header is known to be sound. With e_shnum at 0, libelf would take the number of
 * sections from a field that has no limit. */
static void read_with_libelf(struct image *image)
{
    if (!image->header.e_shnum && image->header.e_shoff)
        return;
    elf_version(EV_CURRENT);

    Elf *elf = elf_begin(image->fd, ELF_C_READ, NULL);
    if (!elf)
        return;
    read_sections(image, elf);
    read_build_id(image, elf);
    elf_end(elf);
}

static const char truncated[] = "it is truncated; reinstall or rebuild it";
static const char damaged[] = "its ELF headers are damaged; reinstall or rebuild it";

/* Each check returns what is wrong, or NULL. */
static const char *read_header(struct image *image)
{
    Elf64_Ehdr *header = &image->header;

    errno = 0;
    if (!image__read(image, 0, header, MIN(sizeof *header, image->size)))
        return errno ? g_strerror(errno) : truncated;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return "it is not an ELF file; name an executable or a shared library";
    if (image->size < sizeof *header)
        return truncated;
    if (header->e_ident[EI_CLASS] == ELFCLASS32)
        return "it is a 32-bit file; use a 64-bit build";
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
        header->e_machine != arch.elf_machine)
        return "it is built for another processor; use a build for this one";
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return "it is neither an executable nor a shared library; name one of those";
    if (header->e_phentsize != sizeof(Elf64_Phdr) || header->e_phnum == 0 ||
        (header->e_shnum && header->e_shentsize != sizeof(Elf64_Shdr)))
        return damaged;
    if (header->e_phnum > IMAGE_MOST_SEGMENTS)
        return "it has more than 256 segments, which is the limit";
    if (header->e_shnum && !holds(image, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
        return truncated;
    return NULL;
}

static const char *read_segments(struct image *image)
{
    image->segments = read_copy(image, image->header.e_phoff,
                                image->header.e_phnum * sizeof(Elf64_Phdr), UINT64_MAX);
    if (!image->segments)
        return truncated;
    for (unsigned i = 0; i < image->header.e_phnum; i++) {
        const Elf64_Phdr *segment = &image->segments[i];

        if (!is_loaded(segment, 0) || segment->p_filesz == 0)
            continue;
        if (!holds(image, segment->p_offset, segment->p_filesz))
            return truncated;
        /* So that no sum of an address and a size wraps around. */
        if (segment->p_vaddr > INT64_MAX / 2)
            return damaged;
    }
    return NULL;
}

static const char *check_table(const struct image *image, const struct symbol_table *table)
{
    if (table->symbols.size / sizeof(Elf64_Sym) > IMAGE_MOST_SYMBOLS)
        return "it has more than 8 million symbols, which is the limit; strip some";
    if (!holds(image, table->symbols.offset, table->symbols.size) ||
        !holds(image, table->names.offset, table->names.size))
        return truncated;
    return NULL;
}

static const char *read_layout(struct image *image)
{
    struct stat status;

    if (fstat(image->fd, &status) != 0)
        return g_strerror(errno);
    if (!S_ISREG(status.st_mode))
        return "it is not a regular file; name an executable or a shared library";
    image->size = status.st_size;
    image->owner = status.st_uid;

    const char *fault = read_header(image);
    if (!fault)
        fault = read_segments(image);
    if (fault)
        return fault;

    read_with_libelf(image);
    read_dynamic(image);
    fault = check_table(image, &image->dynamic);
    return fault ? fault : check_table(image, &image->full);
}

bool image__open(struct image *image, int fd, const char *path, GError **error)
{
    *image = (struct image){.fd = fd};

    const char *fault = read_layout(image);
    if (!fault)
        return true;
    image__clear(image);
    return error__fail(error, "cannot probe %s: %s", path, fault);
}

void image__clear(struct image *image)
{
    g_clear_pointer(&image->segments, g_free);
    g_clear_pointer(&image->soname, g_free);
    g_clear_pointer(&image->build_id, g_free);
}
