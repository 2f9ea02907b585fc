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

/* All ones if `a` is less than `b`, and else 0. Both are below 2^63. */
OPERATIONS_INLINE __u64 mask_if_less(__u64 a, __u64 b)
{
    __s64 difference = (__s64)(a - b);

    __asm__("" : "+r"(difference));
    return difference >> 63;
}

OPERATIONS_INLINE __u64 lesser(__u64 a, __u64 b)
{
    return b + ((a - b) & mask_if_less(a, b));
}

/* A band may be declared wider than its matrix, whose order is the first size. */
OPERATIONS_INLINE void find_factors(const struct recipe *recipe, const struct call_shape *shape,
                                    __u64 *factors)
{
    __u64 widest = shape->sizes[0] - lesser(shape->sizes[0], 1);

    for (int i = 0; i < RECIPE_SIZES; i++) {
        __u64 excess = shape->sizes[i] - lesser(shape->sizes[i], widest);
        __u64 is_bandwidth = recipe->bandwidths >> i & 1;

        __asm__("" : "+r"(is_bandwidth));
        factors[i] = shape->sizes[i] - excess * is_bandwidth;
    }

    const __u64 *pair = &factors[recipe->pair % RECIPE_SIZES];
    __u64 sum = pair[0] + pair[1], least = lesser(pair[0], pair[1]);

    factors[FACTOR_MIN] = least;
    factors[FACTOR_MAX] = sum - least;
    factors[FACTOR_SPAN] = pair[1] + 1 - lesser(pair[0], pair[1] + 1);
    factors[FACTOR_FILL] = lesser(sum, widest);
    factors[FACTOR_ONE] = 1;
}

/* RECIPE_FORMULAS if none holds. */
OPERATIONS_INLINE __u64 choose_formula(const struct recipe *recipe, const struct call_shape *shape)
{
    __u64 facts = shape->options | (mask_if_less(shape->sizes[0], shape->sizes[1]) & ROWS_FEWER) |
                  (mask_if_less(shape->sizes[1], shape->sizes[0]) & ROWS_MORE);
    __u64 chosen = RECIPE_FORMULAS;

    for (int i = RECIPE_FORMULAS - 1; i >= 0; i--) {
        __u64 wrong = (facts & recipe->formulas[i].tested) ^ recipe->formulas[i].expected;

        chosen += (i - chosen) & mask_if_less(wrong >> 1 | (wrong & 1), 1);
    }
    return chosen;
}

/* False if the work is unknown. `factors` is room for FACTORS numbers. */
OPERATIONS_INLINE int operations__of_shape(const struct recipe *recipe,
                                           const struct call_shape *shape, __u64 *factors,
                                           struct operations *work)
{
    __u64 chosen = choose_formula(recipe, shape);

    *work = (struct operations){0, 0};
    __asm__("" : "+r"(chosen));
    if (chosen >= RECIPE_FORMULAS)
        return 0;

    const struct formula *formula = &recipe->formulas[chosen];

    find_factors(recipe, shape, factors);
#ifdef __bpf__
#pragma nounroll
#endif
    for (__u32 i = 0; i < FORMULA_TERMS && i < formula->terms; i++) {
        const struct term *term = &recipe->terms[(formula->first_term + i) % RECIPE_TERMS];

        *work = operations__add(*work, operations__of_term(term, factors));
    }
    return formula->terms;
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
