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
#define RECIPE_FORMULAS 6
#define RECIPE_TERMS 16
#define FORMULA_TERMS 8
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
    FACTOR_MIN = RECIPE_SIZES, /* of the recipe's pair, like the next three */
    FACTOR_MAX,
    FACTOR_SPAN, /* the length of the range from one to the other */
    FACTOR_FILL, /* their sum, as a bandwidth */
    FACTOR_ONE,
    FACTORS = 16,
};

/* Coefficients are whole numbers of this fraction of a flop. */
#define TERM_PARTS 6

struct term {
    __s16 coefficient;
    __u8 factors[TERM_FACTORS];
};

/* How the first two sizes compare, in bits beyond the options. */
#define ROWS_FEWER (1ULL << 62)
#define ROWS_MORE (1ULL << 63)

struct formula {
    /* The options, one a byte. It holds if those in `tested` are as `expected`. */
    __u64 tested, expected;
    __u8 first_term, terms;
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
    __u64 option_mask;
    struct formula formulas[RECIPE_FORMULAS]; /* the first that holds; else the work is unknown */
    struct term terms[RECIPE_TERMS];
    struct field fields[RECIPE_FIELDS];
    __u8 action;
    __u8 pair;       /* the first of two sizes in a row */
    __u8 bandwidths; /* a bit for each size that is one */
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

enum call_setting {
    SETTING_INNER = 1 << 0, /* a call around it has work */
    SETTING_TIMED = 1 << 1, /* its return is probed, and its work counts only then */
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
    __u8 setting;  /* of enum call_setting */
    __u8 is_illegal;
};
