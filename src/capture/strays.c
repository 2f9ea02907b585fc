#include "capture/strays.h"

#include <bpf/bpf.h>

/* Each of these keys starts with that of its row. */
static void *serial_of(const GArray *keys, unsigned index)
{
    uint64_t row;

    memcpy(&row, keys->data + index * g_array_get_element_size((GArray *)keys), sizeof(row));
    return GSIZE_TO_POINTER(row - ROUTINE_OF_ROW(row));
}

static void drop_living(void *serials, struct thread_state *thread)
{
    g_hash_table_remove(serials, GSIZE_TO_POINTER(thread->summary.id.serial));
}

GHashTable *strays__find(const struct kernel *kernel)
{
    g_autoptr(GArray) keys = kernel__keys(kernel->maps.rows, sizeof(uint64_t));
    GHashTable *serials = g_hash_table_new(NULL, NULL);

    for (unsigned i = 0; i < keys->len; i++)
        g_hash_table_add(serials, serial_of(keys, i));
    kernel__each_thread(kernel, drop_living, serials);
    return serials;
}

/* Returns how many entries went. */
static uint64_t remove_from(int map, size_t key_size, GHashTable *strays)
{
    g_autoptr(GArray) keys = kernel__keys(map, key_size);
    uint64_t removed = 0;

    for (unsigned i = 0; i < keys->len; i++)
        if (g_hash_table_contains(strays, serial_of(keys, i)))
            removed += !bpf_map_delete_elem(map, keys->data + i * key_size);
    return removed;
}

void strays__remove(struct kernel *kernel, GHashTable *strays)
{
    remove_from(kernel->maps.rows, sizeof(uint64_t), strays);
    __atomic_fetch_sub(&kernel->control->callers.used,
                       remove_from(kernel->maps.callers, sizeof(struct caller_key), strays),
                       __ATOMIC_RELAXED);
    __atomic_fetch_sub(&kernel->control->shapes.used,
                       remove_from(kernel->maps.shapes, sizeof(struct row_part), strays),
                       __ATOMIC_RELAXED);
}
