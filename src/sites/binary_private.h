/* The inside of a binary, for this folder only. */
#pragma once

#include "sites/binary.h"
#include "sites/fde.h"
#include "sites/plan.h"
#include "sites/symbols.h"

struct binary {
    struct image image;
    char *path, *root;
    struct binary_traits traits;
    bool may_define_routines; /* of a group */
    struct fde_index fdes;
    struct frame_cache *frames; /* made by the first stack walk through this file */
};

/* Visits the file's symbols, and those of its debug file if it is a stripped program, or a stripped
 * library and `with_names` is set. False if the file could not be read. */
bool binary__each_symbol(const struct binary *binary, bool with_names, symbol_visitor *visit,
                         void *context);

bool binary__find_fde(struct binary *binary, uint64_t address, struct fde *fde);

/* False if the unwind tables show that the stack pointer is not at a return address there. */
bool binary__may_be_bare(struct binary *binary, uint64_t address);

uint64_t binary__code_offset(const struct binary *binary, uint64_t address);
struct site binary__site(const struct binary *binary, const struct instruction *instruction);
