#include "capture/walk.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <glib.h>

#define BATCH 256

void walk__map(int map, size_t key_size, size_t value_size, entry_visitor *visit, void *context)
{
    g_autofree char *keys = g_malloc_n(BATCH, key_size);
    g_autofree char *values = g_malloc_n(BATCH, value_size);
    uint64_t position;
    int result = 0;

    for (void *from = NULL; !result; from = &position) {
        uint32_t count = BATCH;

        result = bpf_map_lookup_batch(map, from, &position, keys, values, &count, NULL);
        for (uint32_t i = 0; (!result || result == -ENOENT) && i < count; i++)
            visit(context, keys + i * key_size, values + i * value_size);
    }
}
