#include "procs/ring.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

void ring__drain(struct perf_event_mmap_page *ring, size_t data_size, record_visitor *visit,
                 void *context)
{
    const char *data = (const char *)ring + getpagesize();
    uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = ring->data_tail;

    while (tail < head) {
        size_t at = tail % data_size;
        size_t size = ((const struct perf_event_header *)(data + at))->size;
        size_t before_wrap = MIN(size, data_size - at);
        g_autofree char *joined = before_wrap < size ? g_malloc(size) : NULL;

        if (joined) {
            memcpy(joined, data + at, before_wrap);
            memcpy(joined + before_wrap, data, size - before_wrap);
        }
        visit((const void *)(joined ?: data + at), context);
        tail += size;
    }
    __atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
}
