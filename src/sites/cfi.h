/* Where a function's caller is at each of its instructions, from call frame information. */
#pragma once

#include "sites/fde.h"

/* The CFA is the stack pointer before the call; the return address lies just below it. */
enum cfa_kind {
    CFA_UNKNOWN,
    CFA_FROM_SP,
    CFA_FROM_FP,
    CFA_STORED_AT_FP, /* in the word at fp + offset, as when GCC realigns the stack */
    CFA_OUTERMOST,    /* there is no caller */
};

/* Where the caller's frame pointer is. */
enum fp_kind {
    FP_KEPT,
    FP_AT_CFA,
    FP_AT_FP,
    FP_LOST,
};

struct frame_rule {
    uint64_t low, high; /* holds from `low` up to, but not at, `high` */
    uint64_t function;  /* where it starts; 0 if that is not known */
    int32_t cfa_offset, fp_offset;
    uint32_t slack; /* the CFA lies up to this much further up, after an alignment */
    uint8_t cfa;    /* enum cfa_kind */
    uint8_t fp;     /* enum fp_kind */
};

/* `address` is one that `fde` covers. */
struct frame_rule cfi__rule(const struct fde *fde, uint64_t address);

/* Whether the stack pointer points at the return address, as it does when a function is entered. */
static inline bool frame_rule__is_bare(struct frame_rule rule)
{
    return rule.cfa == CFA_FROM_SP && rule.cfa_offset == ARCH_WORD && rule.slack == 0;
}
