/* Symbols, read in a stream so that no table stays in memory. */
#pragma once

#include "sites/image.h"

enum symbol_kind {
    SYMBOL_IMPORT,
    SYMBOL_DATA,
    SYMBOL_FUNCTION,
    SYMBOL_LABEL,    /* global, in code, and of no type: assembly, or data */
    SYMBOL_RESOLVER, /* IFUNC: returns the address of the function */
};

struct symbol {
    const char *name; /* without a version; valid during the visit only */
    uint64_t address, size;
    enum symbol_kind kind;
    bool local;
};

typedef void symbol_visitor(const struct symbol *symbol, void *context);

/* Visits .dynsym, then .symtab. A symbol may come twice. False if the file could not be read. */
bool symbols__each(const struct image *image, symbol_visitor *visit, void *context);

/* Bounds the function that covers `address`, or else, returning false, the gap between two.
 * One that states no size is taken to reach to the next. */
bool symbols__function_at(const struct image *image, uint64_t address, uint64_t *start,
                          uint64_t *end);

/* The symbol that the loader binds the pointer at `slot` to. The caller frees the result, its name;
 * NULL if there is none. */
char *symbols__bound_to(const struct image *image, uint64_t slot, Elf64_Sym *symbol);
