/* What x86-64 instructions do to rsp and rbp. */
#include "sites/x86.h"

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister name)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

static bool is_stack_place(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RSP &&
           operand->mem.index == ZYDIS_REGISTER_NONE;
}

static bool writes(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
                   ZydisRegister name)
{
    for (unsigned i = 0; i < decoded->operand_count; i++) {
        if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
            ZydisRegisterGetLargestEnclosing(decoded->machine_mode, operands[i].reg.value) == name)
            return true;
    }
    return false;
}

static struct stack_effect effect_of(enum stack_change change, int64_t amount)
{
    return (struct stack_effect){.change = change, .amount = amount};
}

static struct stack_effect assignment(ZydisMnemonic mnemonic, const ZydisDecodedOperand *source)
{
    if (mnemonic == ZYDIS_MNEMONIC_LEA && is_stack_place(source))
        return effect_of(STACK_GROWN, -source->mem.disp.value);
    if (mnemonic == ZYDIS_MNEMONIC_MOV && source->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return effect_of(STACK_LOADED, source->reg.value);
    if (source->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return effect_of(STACK_UNKNOWN, 0);
    if (mnemonic == ZYDIS_MNEMONIC_SUB)
        return effect_of(STACK_GROWN, source->imm.value.s);
    if (mnemonic == ZYDIS_MNEMONIC_ADD)
        return effect_of(STACK_GROWN, -source->imm.value.s);
    if (mnemonic == ZYDIS_MNEMONIC_AND && source->imm.value.s < 0)
        return effect_of(STACK_ALIGNED, -source->imm.value.s);
    return effect_of(STACK_UNKNOWN, 0);
}

static struct stack_effect change_of(const ZydisDecodedInstruction *decoded,
                                     const ZydisDecodedOperand *operands)
{
    if (!writes(decoded, operands, ZYDIS_REGISTER_RSP)) {
        if (decoded->mnemonic == ZYDIS_MNEMONIC_MOV &&
            is_register(&operands[1], ZYDIS_REGISTER_RSP) &&
            operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
            return effect_of(STACK_COPIED, operands[0].reg.value);
        return effect_of(STACK_KEPT, 0);
    }
    if (decoded->mnemonic == ZYDIS_MNEMONIC_PUSH)
        return effect_of(STACK_GROWN, decoded->operand_width / 8);
    if (decoded->mnemonic == ZYDIS_MNEMONIC_POP && !is_register(&operands[0], ZYDIS_REGISTER_RSP))
        return effect_of(STACK_GROWN, -(decoded->operand_width / 8));
    if (decoded->operand_count_visible == 2 && is_register(&operands[0], ZYDIS_REGISTER_RSP))
        return assignment(decoded->mnemonic, &operands[1]);
    return effect_of(STACK_UNKNOWN, 0);
}

struct stack_effect arch__stack_effect(const struct code *code, uint64_t address)
{
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

    if (!x86__decode(code, address, &decoded, operands))
        return effect_of(STACK_UNKNOWN, 0);

    struct stack_effect effect = change_of(&decoded, operands);

    effect.writes_fp = writes(&decoded, operands, ZYDIS_REGISTER_RBP);
    if (decoded.mnemonic == ZYDIS_MNEMONIC_PUSH) {
        effect.stores_fp = is_register(&operands[0], ZYDIS_REGISTER_RBP);
    } else if (decoded.mnemonic == ZYDIS_MNEMONIC_MOV && is_stack_place(&operands[0])) {
        effect.stores_fp = is_register(&operands[1], ZYDIS_REGISTER_RBP);
        effect.fp_place = operands[0].mem.disp.value;
    }
    return effect;
}
