#include "sites/cursor.h"

#include <dwarf.h>

struct cursor cursor__take(struct cursor *cursor, uint64_t size)
{
    struct cursor part = *cursor;

    if (cursor->failed || size > cursor->size) {
        *cursor = (struct cursor){.failed = true};
        return *cursor;
    }
    part.size = size;
    cursor->bytes += size;
    cursor->address += size;
    cursor->size -= size;
    return part;
}

uint64_t cursor__fixed(struct cursor *cursor, size_t size)
{
    struct cursor part = cursor__take(cursor, size);
    uint64_t value = 0;

    for (size_t i = 0; i < part.size; i++)
        value |= (uint64_t)part.bytes[i] << (8 * i);
    return value;
}

static uint64_t read_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;

    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = cursor__fixed(cursor, 1);

        value |= (byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        if (is_signed && (byte & 0x40) && shift + 7 < 64)
            value |= UINT64_MAX << (shift + 7);
        return value;
    }
    *cursor = (struct cursor){.failed = true};
    return 0;
}

uint64_t cursor__unsigned(struct cursor *cursor)
{
    return read_leb128(cursor, false);
}

int64_t cursor__signed(struct cursor *cursor)
{
    return (int64_t)read_leb128(cursor, true);
}

uint64_t cursor__pointer(struct cursor *cursor, uint8_t encoding)
{
    uint64_t base = encoding & DW_EH_PE_pcrel ? cursor->address : 0;

    switch (encoding & ~(DW_EH_PE_pcrel | DW_EH_PE_indirect)) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return base + cursor__fixed(cursor, 8);
    case DW_EH_PE_udata4:
        return base + cursor__fixed(cursor, 4);
    case DW_EH_PE_sdata4:
        return base + (uint64_t)(int32_t)cursor__fixed(cursor, 4);
    case DW_EH_PE_uleb128:
        return base + cursor__unsigned(cursor);
    case DW_EH_PE_sleb128:
        return base + (uint64_t)cursor__signed(cursor);
    default:
        *cursor = (struct cursor){.failed = true};
        return 0;
    }
}
