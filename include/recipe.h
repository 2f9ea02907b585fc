/* How the BPF programs find a routine's sizes and its work. src/targets makes these from its table.
 */
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#endif

#define MAX_RECIPES 4096
#define RECIPE_SIZES 4
#define RECIPE_OPTIONS 5
#define RECIPE_QUERIES 3
#define RECIPE_FIELDS 10
#define FORMULA_TERMS 4
#define TERM_FACTORS 4
#define FFTW_PRECISIONS 4

/* A larger size is taken for a misreading. The product of three fits in struct operations. */
#define LARGEST_SIZE (1LL << 36)

/* Where the value of a field goes. */
enum slot {
    SLOT_SIZES,
    SLOT_BATCH = SLOT_SIZES + RECIPE_SIZES - 1, /* of a plan */
    SLOT_OPTIONS,
    SLOT_QUERIES = SLOT_OPTIONS + RECIPE_OPTIONS, /* a negative one asks for a workspace's size */
    SLOT_OBJECT = SLOT_QUERIES + RECIPE_QUERIES,  /* a plan, the place for one, or a descriptor */
    SLOT_GROUPS,                                  /* must be 1 */
    SLOTS = 16,
    /* Planners have no options. */
    SLOT_RANK = SLOT_OPTIONS,
    SLOT_LENGTHS,
    SLOT_BATCH_RANK,
    SLOT_BATCH_LENGTHS,
};

struct field {
    __u8 argument; /* as read_argument counts them */
    __u8 by_reference;
    __u8 bytes; /* of a signed integer; 0 ends the list */
    __u8 slot;
};

/* After the sizes themselves. */
enum factor {
    FACTOR_MIN = RECIPE_SIZES, /* of the first two */
    FACTOR_MAX,
    FACTOR_ONE,
    FACTORS = 8,
};

/* Coefficients are whole numbers of this fraction of a flop. */
#define TERM_PARTS 6

struct term {
    __s16 coefficient;
    __u8 factors[TERM_FACTORS];
};

enum recipe_action {
    RECIPE_FORMULA,
    RECIPE_GRID, /* the formula's work is shared by the processes of a BLACS grid */
    RECIPE_PLAN, /* of FFTW, like the next two */
    RECIPE_EXECUTE,
    RECIPE_DESTROY,
    RECIPE_DEFER,  /* only the layer that this one forwards to knows how to read the arguments */
    RECIPE_OPAQUE, /* they cannot be read */
};

enum transform {
    TRANSFORM_C2C,
    TRANSFORM_R2C,
    TRANSFORM_C2R,
    TRANSFORM_R2R,
};

struct recipe {
    /* The options, one a byte. If those in `tested` are as `expected`, the first formula holds. */
    __u64 option_mask, tested, expected;
    struct term formulas[2][FORMULA_TERMS];
    struct field fields[RECIPE_FIELDS];
    __u8 action;
    /* For FFTW: */
    __u8 precision, transform;
    __u8 rank;                        /* if the lengths are arguments of their own; else 0 */
    __u8 length_bytes, length_stride; /* in an array */
    __u8 is_shared;                   /* by MPI ranks */
};

enum sizes_kind {
    SIZES_EXACT,
    SIZES_BUCKETED,
    SIZES_QUERY,
    SIZES_UNKNOWN,
    SIZES_OTHER,
};

/* What was read of one call. */
struct call_shape {
    __u64 sizes[RECIPE_SIZES];
    union {
        __u64 options;
        struct {
            __u32 transform, rank;
        };
    };
    __u16 grid_rows, grid_columns;
    __u8 kind;
    __u8 has_work; /* it is known, if only to be 0 */
    __u8 is_inner; /* a call around it has work */
    __u8 is_illegal;
};
