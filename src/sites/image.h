/* The layout of an untrusted ELF file. libelf reads its section headers and notes. Code, symbols
 * and unwind tables are read piece by piece with pread, since libelf would keep whole sections in
 * memory. Nothing is mapped: the file may shrink at any time, which would kill us. */
#pragma once

#include "base/error.h"
#include "sites/arch.h"

#include <elf.h>

enum {
    IMAGE_MOST_SEGMENTS = 256,
    IMAGE_MOST_SYMBOLS = 8 << 20, /* in each table */
    IMAGE_LONGEST_NAME = 4096,
    IMAGE_LARGEST_FUNCTION = 4 << 20,
    IMAGE_LONGEST_GUESS = 64 << 10, /* at the size of a function that nothing bounds */
};

/* A part of the file. */
struct extent {
    uint64_t offset, size;
};

struct symbol_table {
    struct extent symbols, names;
};

struct image {
    int fd; /* borrowed */
    uint64_t size;
    uint32_t owner;
    Elf64_Ehdr header;
    Elf64_Phdr *segments;
    struct symbol_table dynamic, full; /* .dynsym and .symtab */
    struct extent relocations[2];      /* of the PLT, and the rest */
    struct extent debug_link;
    uint64_t eh_frame, eh_frame_size; /* an address */
    char *soname, *build_id;          /* either may be NULL; the latter is hexadecimal */
    bool marked_pie, has_go_sections;
};

/* Messages call the file `path`. After a success, image__clear frees what the image holds. */
bool image__open(struct image *image, int fd, const char *path, GError **error);
void image__clear(struct image *image);

/* Each reads all that is asked for, or fails. */
bool image__read(const struct image *image, uint64_t offset, void *buffer, size_t size);
bool image__read_address(const struct image *image, uint64_t address, void *buffer, size_t size);

/* The caller frees the results, which are NULL on failure. */
Elf64_Shdr *image__sections(const struct image *image);
char *image__string(const struct image *image, struct extent strings, uint64_t index);

/* The first of its type, or NULL. */
const Elf64_Phdr *image__segment(const struct image *image, uint32_t type);

/* From `address` to the end of its segment, which has all of `flags`; empty if there is none. */
struct extent image__extent(const struct image *image, uint64_t address, uint32_t flags);

/* The address of an offset in executable code. */
bool image__code_address(const struct image *image, uint64_t offset, uint64_t *address);

/* Reads code, up to the end of its segment at most. The caller frees the result, which backs
 * `code`; NULL if there is no code there or `size` is past IMAGE_LARGEST_FUNCTION. */
uint8_t *image__code(const struct image *image, uint64_t address, uint64_t size, struct code *code);

/* The address of the pointer that a linker's stub jumps through; 0 if there is no stub. */
uint64_t image__stub_slot(const struct image *image, uint64_t address);
