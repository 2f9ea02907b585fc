/* Everything that depends on the processor. Each function is pure. Addresses are the file's own
 * virtual addresses. */
#pragma once

#include "places.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct architecture {
    uint16_t elf_machine;
    unsigned dwarf_sp, dwarf_fp, dwarf_ip;
    uint8_t argument_registers[REGISTER_ARGUMENTS]; /* among the saved ones */
};

extern const struct architecture arch;

enum {
    ARCH_WORD = 8,
    ARCH_LONGEST_CALL = 8, /* bytes before a return address that arch__call_before looks at */
    ARCH_LONGEST_STUB = 16,
};

struct code {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
};

static inline bool code__holds(const struct code *code, uint64_t address)
{
    return address - code->address < code->size;
}

enum step {
    STEP_NEXT,
    STEP_CALL,
    STEP_BRANCH, /* to `target` or to the next instruction */
    STEP_JUMP,
    STEP_RETURN,
    STEP_TRAP, /* goes nowhere */
};

struct instruction {
    uint64_t address, next;
    enum step step;
    uint64_t target;    /* of a direct call, branch or jump */
    uint64_t reference; /* the memory that a position-relative operand names, or 0 */
    bool indirect;      /* a call or jump through a register or memory */
    bool indexed;       /* a jump through an element of an array */
    bool takes_address; /* computes `reference` and does not read it */
    bool padding;       /* of a kind that fills the space between blocks */
    bool lengthy;       /* may take any time, as a system call does */
    bool pushes;
    bool probeable; /* every kernel accepts a probe here and runs the instruction rightly */
    bool emulated;
};

/* False if `code` holds no whole, valid instruction at `address`. */
bool arch__decode(const struct code *code, uint64_t address, struct instruction *instruction);

/* A quick test without decoding. False means that no direct branch or jump in `code` goes to an
 * address from `low` to `high`, inclusive. */
bool arch__may_branch_to(const struct code *code, uint64_t low, uint64_t high);

/* The address after the stack check that opens a Go function; its start if it has none. */
uint64_t arch__after_go_stack_check(const struct code *code);

/* The pointer that a linker's stub at the start of `code` jumps through; 0 if it is no stub. */
uint64_t arch__stub_slot(const struct code *code);

/* Finds a call that ends where `code` does. Bytes cannot be decoded backwards with certainty, so
 * this may name an address but never place a probe. */
bool arch__call_before(const struct code *code, struct instruction *call);

enum stack_change {
    STACK_KEPT,
    STACK_GROWN,   /* by `amount` bytes, which may be negative */
    STACK_ALIGNED, /* down to a multiple of `amount` */
    STACK_COPIED,  /* kept, and copied to register `amount` */
    STACK_LOADED,  /* from register `amount` */
    STACK_UNKNOWN,
};

/* What an instruction other than a call or return does to the stack and frame pointers. */
struct stack_effect {
    enum stack_change change;
    int64_t amount;
    bool writes_fp;
    bool stores_fp; /* at `fp_place` bytes above the stack pointer that it leaves */
    int64_t fp_place;
};

struct stack_effect arch__stack_effect(const struct code *code, uint64_t address);

/* What an instruction does to the saved registers, each of which has a bit. */
struct data_effect {
    uint64_t next; /* the address of the next instruction */
    uint32_t read, written;
    /* Unless `bytes` is 0, what it writes starts with so many bytes of register `from`, or with
     * `loads`, of what that register points to. */
    unsigned bytes, from;
    bool loads;
    bool writes_stack_arguments; /* if the stack pointer is at the return address */
};

/* What cannot be decoded overwrites everything. */
struct data_effect arch__data_effect(const struct code *code, uint64_t address);
