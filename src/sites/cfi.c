#include "sites/cfi.h"

#include <dwarf.h>

enum {
    MOST_REMEMBERED = 8
};

enum saving {
    SAVING_NONE,
    SAVING_AT_CFA,
    SAVING_AT_FP,
    SAVING_UNDEFINED,
    SAVING_OTHER,
};

/* Offsets are unsigned so that those of a damaged file wrap around. */
struct column {
    enum saving saving;
    uint64_t offset;
};

struct row {
    uint64_t cfa_register, cfa_offset;
    struct cursor cfa_expression; /* applies if it has bytes */
    struct column fp, ip;
};

struct machine {
    const struct fde *fde;
    struct cursor program;
    uint64_t location;
    struct row row, initial, remembered[MOST_REMEMBERED];
    unsigned depth;
};

static struct cursor take_block(struct cursor *program)
{
    return cursor__take(program, cursor__unsigned(program));
}

static void save(struct machine *machine, uint64_t number, enum saving saving, uint64_t offset)
{
    if (number == arch.dwarf_fp)
        machine->row.fp = (struct column){saving, offset};
    else if (number == machine->fde->return_column)
        machine->row.ip = (struct column){saving, offset};
}

static void restore(struct machine *machine, uint64_t number)
{
    struct column column = number == arch.dwarf_fp ? machine->initial.fp : machine->initial.ip;

    save(machine, number, column.saving, column.offset);
}

static void save_by_expression(struct machine *machine, uint64_t number)
{
    struct cursor expression = take_block(&machine->program);
    bool from_fp = cursor__fixed(&expression, 1) == DW_OP_breg0 + arch.dwarf_fp;
    uint64_t offset = cursor__signed(&expression);

    save(machine, number, from_fp && expression.size == 0 ? SAVING_AT_FP : SAVING_OTHER, offset);
}

/* Runs an operation whose first operand is a register. */
static bool run_on_register(struct machine *machine, unsigned operation)
{
    struct cursor *program = &machine->program;
    uint64_t number = cursor__unsigned(program);
    uint64_t factor = machine->fde->data_factor;

    switch (operation) {
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
        machine->row.cfa_offset = operation == DW_CFA_def_cfa ? cursor__unsigned(program)
                                                              : cursor__signed(program) * factor;
        G_GNUC_FALLTHROUGH;
    case DW_CFA_def_cfa_register:
        machine->row.cfa_register = number;
        machine->row.cfa_expression = (struct cursor){0};
        return true;
    case DW_CFA_offset_extended:
        save(machine, number, SAVING_AT_CFA, cursor__unsigned(program) * factor);
        return true;
    case DW_CFA_offset_extended_sf:
        save(machine, number, SAVING_AT_CFA, cursor__signed(program) * factor);
        return true;
    case DW_CFA_restore_extended:
        restore(machine, number);
        return true;
    case DW_CFA_undefined:
        save(machine, number, SAVING_UNDEFINED, 0);
        return true;
    case DW_CFA_same_value:
        save(machine, number, SAVING_NONE, 0);
        return true;
    case DW_CFA_register:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        save(machine, number, SAVING_OTHER, cursor__unsigned(program));
        return true;
    case DW_CFA_expression:
        save_by_expression(machine, number);
        return true;
    case DW_CFA_val_expression:
        save(machine, number, SAVING_OTHER, take_block(program).size);
        return true;
    default:
        return false;
    }
}

static bool run_extended(struct machine *machine, unsigned operation)
{
    struct cursor *program = &machine->program;

    switch (operation) {
    case DW_CFA_nop:
        return true;
    case DW_CFA_set_loc:
        machine->location = cursor__pointer(program, machine->fde->encoding);
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        machine->location += cursor__fixed(program, 1U << (operation - DW_CFA_advance_loc1)) *
                             machine->fde->code_factor;
        return true;
    case DW_CFA_def_cfa_offset:
        machine->row.cfa_offset = cursor__unsigned(program);
        return true;
    case DW_CFA_def_cfa_offset_sf:
        machine->row.cfa_offset = cursor__signed(program) * machine->fde->data_factor;
        return true;
    case DW_CFA_def_cfa_expression:
        machine->row.cfa_expression = take_block(program);
        return true;
    case DW_CFA_remember_state:
        if (machine->depth == MOST_REMEMBERED)
            return false;
        machine->remembered[machine->depth++] = machine->row;
        return true;
    case DW_CFA_restore_state:
        if (machine->depth == 0)
            return false;
        machine->row = machine->remembered[--machine->depth];
        return true;
    case DW_CFA_GNU_args_size:
        cursor__unsigned(program);
        return true;
    default:
        return run_on_register(machine, operation);
    }
}

static bool run_operation(struct machine *machine)
{
    unsigned operation = cursor__fixed(&machine->program, 1);
    unsigned operand = operation & 0x3f;

    switch (operation - operand) {
    case DW_CFA_advance_loc:
        machine->location += operand * machine->fde->code_factor;
        return true;
    case DW_CFA_offset:
        save(machine, operand, SAVING_AT_CFA,
             cursor__unsigned(&machine->program) * machine->fde->data_factor);
        return true;
    case DW_CFA_restore:
        restore(machine, operand);
        return true;
    default:
        return run_extended(machine, operation);
    }
}

/* Runs up to the row that holds at `address`, and narrows the rule's range to that row's. */
static bool run(struct machine *machine, struct cursor program, uint64_t address,
                struct frame_rule *rule)
{
    machine->program = program;
    while (machine->program.size > 0 && machine->location <= address) {
        if (!run_operation(machine) || machine->program.failed)
            return false;
        if (machine->location <= address)
            rule->low = machine->location;
        else
            rule->high = MIN(rule->high, machine->location);
    }
    return true;
}

static bool next_is(struct cursor *expression, unsigned operation)
{
    return cursor__fixed(expression, 1) == operation;
}

/* Linkers describe all lazy PLT stubs at once: a word has been pushed from some byte of each on. */
static bool read_stub_rule(struct cursor expression, uint64_t address, struct frame_rule *rule)
{
    if (!next_is(&expression, DW_OP_breg0 + arch.dwarf_ip) || cursor__signed(&expression) != 0 ||
        !next_is(&expression, DW_OP_lit15) || !next_is(&expression, DW_OP_and))
        return false;

    uint64_t pushed_from = cursor__fixed(&expression, 1) - DW_OP_lit0;

    if (!next_is(&expression, DW_OP_ge) || !next_is(&expression, DW_OP_lit3) ||
        !next_is(&expression, DW_OP_shl) || !next_is(&expression, DW_OP_plus) || expression.size)
        return false;
    rule->cfa_offset = ARCH_WORD * (address % 16 >= pushed_from ? 2 : 1);
    rule->low = address;
    rule->high = address + 1;
    return true;
}

static enum cfa_kind read_cfa(const struct row *row, uint64_t address, struct frame_rule *rule)
{
    struct cursor expression = row->cfa_expression;

    if (row->ip.saving == SAVING_UNDEFINED)
        return CFA_OUTERMOST;
    if (row->ip.saving != SAVING_AT_CFA || row->ip.offset != (uint64_t)-ARCH_WORD)
        return CFA_UNKNOWN;
    if (!expression.bytes) {
        rule->cfa_offset = (int32_t)row->cfa_offset;
        if (row->cfa_register == arch.dwarf_sp)
            return CFA_FROM_SP;
        return row->cfa_register == arch.dwarf_fp ? CFA_FROM_FP : CFA_UNKNOWN;
    }

    uint64_t number = cursor__fixed(&expression, 1) - DW_OP_breg0;

    rule->cfa_offset = (int32_t)cursor__signed(&expression);
    if (number == arch.dwarf_fp)
        return next_is(&expression, DW_OP_deref) && !expression.size ? CFA_STORED_AT_FP
                                                                     : CFA_UNKNOWN;
    if (number == arch.dwarf_sp && rule->cfa_offset == ARCH_WORD &&
        read_stub_rule(expression, address, rule))
        return CFA_FROM_SP;
    return CFA_UNKNOWN;
}

struct frame_rule cfi__rule(const struct fde *fde, uint64_t address)
{
    static const uint8_t fp_kinds[] = {
        [SAVING_NONE] = FP_KEPT,      [SAVING_AT_CFA] = FP_AT_CFA, [SAVING_AT_FP] = FP_AT_FP,
        [SAVING_UNDEFINED] = FP_LOST, [SAVING_OTHER] = FP_LOST,
    };
    struct machine machine = {.fde = fde, .location = fde->start};
    struct frame_rule rule = {
        .low = fde->start, .high = fde->end, .function = fde->start, .fp = FP_LOST};

    if (fde->is_signal_frame || !run(&machine, fde->initial, address, &rule))
        return rule;
    machine.initial = machine.row;
    if (!run(&machine, fde->program, address, &rule))
        return rule;
    rule.cfa = read_cfa(&machine.row, address, &rule);
    rule.fp = fp_kinds[machine.row.fp.saving];
    rule.fp_offset = (int32_t)machine.row.fp.offset;
    return rule;
}
