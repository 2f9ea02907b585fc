/* Flops, in whole numbers since BPF has no others. The loader knows each routine's unit. Nothing
 * here branches on data, which would multiply the paths that the verifier has to follow. */
#pragma once

#include "recipe.h"

#define OPERATIONS_INLINE static inline __attribute__((always_inline))

/* A process's share of a grid's work is counted in so many parts. */
#define GRID_PARTS (1 << 20)
#define LOG2_FRACTION_BITS 30

/* 128 bits, in two's complement. */
struct operations {
    __u64 low, high;
};

OPERATIONS_INLINE struct operations operations__add(struct operations a, struct operations b)
{
    __u64 low = a.low + b.low, carry = ((a.low & b.low) | ((a.low | b.low) & ~low)) >> 63;

    return (struct operations){low, a.high + b.high + carry};
}

OPERATIONS_INLINE struct operations operations__times(struct operations a, __u64 b)
{
    __u64 a0 = (__u32)a.low, a1 = a.low >> 32, b0 = (__u32)b, b1 = b >> 32;
    __u64 first = a1 * b0 + (a0 * b0 >> 32), second = a0 * b1 + (__u32)first;

    return (struct operations){a.low * b, a.high * b + a1 * b1 + (first >> 32) + (second >> 32)};
}

OPERATIONS_INLINE struct operations operations__over(struct operations a, __u32 divisor)
{
    __u64 upper = a.high % divisor << 32 | a.low >> 32;
    __u64 lower = upper % divisor << 32 | (__u32)a.low;

    return (struct operations){upper / divisor << 32 | lower / divisor, a.high / divisor};
}

/* `factors` is indexed by enum factor. */
OPERATIONS_INLINE struct operations operations__of_term(const struct term *term,
                                                        const __u64 *factors)
{
    __s64 coefficient = term->coefficient;
    struct operations product = {coefficient, coefficient >> 63};

    for (int i = 0; i < TERM_FACTORS; i++)
        product = operations__times(product, factors[term->factors[i] % FACTORS]);
    return product;
}

/* The number of the highest bit that is set; 0 for 0. */
OPERATIONS_INLINE __u64 highest_bit(__u64 number)
{
    __u64 bit = 0;

    for (__u64 step = 32; step; step /= 2) {
        __u64 negated = 0 - (number >> step);

        __asm__("" : "+r"(negated));
        number >>= (negated >> 63) * step;
        bit += (negated >> 63) * step;
    }
    return bit;
}

/* Each squaring of the mantissa yields one more bit. Exact for a power of two. */
OPERATIONS_INLINE __u64 fixed_log2(__u64 number)
{
    __u64 logarithm = highest_bit(number), mantissa = number << (63 - logarithm) >> 32;

    for (int i = 0; i < LOG2_FRACTION_BITS; i++) {
        mantissa = mantissa * mantissa >> 31;
        logarithm = logarithm << 1 | mantissa >> 32;
        mantissa >>= mantissa >> 32;
    }
    return logarithm;
}

/* In units of 2.5 flops, with LOG2_FRACTION_BITS below the point. */
OPERATIONS_INLINE struct operations operations__of_transforms(__u64 points, __u64 count,
                                                              int is_complex)
{
    struct operations one = operations__times((struct operations){points, 0}, fixed_log2(points));

    return operations__times(one, count << is_complex);
}
