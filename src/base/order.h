/* Sorting and searching. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* For qsort and its kin: puts the lower of two numbers of any type first. */
#define ORDER(left, right) (((left) > (right)) - ((left) < (right)))

/* The two below take numbers, or structs that start with one. */

static inline int order__by_uint64(const void *left, const void *right)
{
    return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* In a sorted array, the place of the first entry that is `key` or more; else its length. */
static inline guint order__first_from(GArray *entries, uint64_t key)
{
    size_t size = g_array_get_element_size(entries);
    guint low = 0, high = entries->len;

    while (low < high) {
        guint middle = low + (high - low) / 2;

        if (*(const uint64_t *)(entries->data + middle * size) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
