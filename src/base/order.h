#pragma once

#include <stdint.h>

/* For qsort and its kin: numbers, or structs that start with one, the lowest first. */
static inline int order__by_uint64(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

    return (a > b) - (a < b);
}
