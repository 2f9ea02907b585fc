/* Reads the numbers of DWARF from untrusted bytes. Past the end, every read gives 0 and sets
 * `failed`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
    const uint8_t *bytes;
    size_t size;
    uint64_t address; /* of the next byte, for position-relative pointers */
    bool failed;
};

uint64_t cursor__fixed(struct cursor *cursor, size_t size);
uint64_t cursor__unsigned(struct cursor *cursor);
int64_t cursor__signed(struct cursor *cursor);

/* A pointer in one of the DW_EH_PE encodings, absolute or relative to its own position. */
uint64_t cursor__pointer(struct cursor *cursor, uint8_t encoding);

/* Splits off the next `size` bytes. */
struct cursor cursor__take(struct cursor *cursor, uint64_t size);
