/* Arithmetic on counts and times that never wraps round, whatever a file held. */
#pragma once

#include "base/order.h"

#include <stdint.h>

/* Sums stop here, since Jansson's integers are signed. */
#define AMOUNT_MAX ((uint64_t)INT64_MAX)
#define VARIANCE_MAX 1e38 /* about AMOUNT_MAX squared */

static inline uint64_t amount__sum(uint64_t left, uint64_t right)
{
    return left >= AMOUNT_MAX || right >= AMOUNT_MAX - left ? AMOUNT_MAX : left + right;
}

static inline void amount__add(uint64_t *sum, uint64_t part)
{
    *sum = amount__sum(*sum, part);
}

/* Not below 0. */
static inline uint64_t amount__less(uint64_t whole, uint64_t part)
{
    return whole > part ? whole - part : 0;
}

static inline uint64_t amount__from_real(double value)
{
    if (value >= (double)AMOUNT_MAX)
        return AMOUNT_MAX;
    return value > 0 ? (uint64_t)value : 0;
}

/* For sorting. */
static inline int amount__larger_first(uint64_t left, uint64_t right)
{
    return ORDER(right, left);
}
