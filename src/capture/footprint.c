#include "capture/footprint.h"

#include "base/clock.h"
#include "base/order.h"

#include <sys/mman.h>
#include <unistd.h>

#define MEASURED_SITES 96

static GArray *probed_offsets(const struct file *file)
{
    GArray *offsets = g_array_new(FALSE, FALSE, sizeof(uint64_t));

    for (unsigned i = 0; i < file->routines->len; i++) {
        const struct target_routine *routine = file->routines->pdata[i];
        const GArray *bodies = routine->plan->bodies;

        for (unsigned j = 0; j < bodies->len; j++)
            g_array_append_val(offsets, g_array_index(bodies, struct body, j).entry.offset);
        for (unsigned j = 0; routine->returns && j < routine->returns->len; j++)
            g_array_append_val(offsets, g_array_index(routine->returns, struct site, j).offset);
    }
    g_array_sort(offsets, order__by_uint64);
    return offsets;
}

/* The kernel sets a file's breakpoints each time that it is mapped. The dynamic loader does that
 * twice: it maps the whole file, and then the code over it. */
static uint64_t time_mapping(int fd, uint64_t first, uint64_t last)
{
    uint64_t from = first / getpagesize() * getpagesize(), size = last + 1 - from;
    uint64_t start = clock__now();
    void *code = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, from);

    if (code == MAP_FAILED)
        return 0;

    bool mapped =
        mmap(code, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd, from) == code;
    munmap(code, size);
    return mapped ? clock__now() - start : 0;
}

void footprint__add(const struct file *file, struct fixed_costs *costs)
{
    g_autoptr(GArray) all = probed_offsets(file);
    const uint64_t *offsets = (const void *)all->data;
    unsigned page = getpagesize(), measured = MIN(all->len, MEASURED_SITES);
    unsigned first = (all->len - measured) / 2;

    for (unsigned i = 0; i < all->len; i++)
        if (!i || offsets[i] / page != offsets[i - 1] / page)
            costs->copied_bytes += page;
    if (measured && !file->traits.runtime)
        costs->exec_ns += time_mapping(file->fd, offsets[first], offsets[first + measured - 1]) *
                          all->len / measured;
}
