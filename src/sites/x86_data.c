/* How x86-64 instructions move data between the general registers. */
#include "sites/x86.h"

/* In the order of struct pt_regs. */
static const ZydisRegister saved[SAVED_REGISTERS] = {
    ZYDIS_REGISTER_R15, ZYDIS_REGISTER_R14, ZYDIS_REGISTER_R13, ZYDIS_REGISTER_R12,
    ZYDIS_REGISTER_RBP, ZYDIS_REGISTER_RBX, ZYDIS_REGISTER_R11, ZYDIS_REGISTER_R10,
    ZYDIS_REGISTER_R9,  ZYDIS_REGISTER_R8,  ZYDIS_REGISTER_RAX, ZYDIS_REGISTER_RCX,
    ZYDIS_REGISTER_RDX, ZYDIS_REGISTER_RSI, ZYDIS_REGISTER_RDI,
};

/* 0 for any other register. */
static uint32_t bit_of(ZydisRegister part)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);

    for (unsigned i = 0; i < SAVED_REGISTERS; i++)
        if (saved[i] == whole)
            return 1U << i;
    return 0;
}

static bool is_low_part(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && bit_of(operand->reg.value) &&
           (operand->reg.value < ZYDIS_REGISTER_AH || operand->reg.value > ZYDIS_REGISTER_BH);
}

static bool is_pointee(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && bit_of(operand->mem.base) &&
           operand->mem.index == ZYDIS_REGISTER_NONE && operand->mem.disp.value == 0 &&
           operand->mem.segment != ZYDIS_REGISTER_FS && operand->mem.segment != ZYDIS_REGISTER_GS;
}

static void find_copy(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
                      struct data_effect *effect)
{
    const ZydisDecodedOperand *source = &operands[1];

    if ((decoded->mnemonic != ZYDIS_MNEMONIC_MOV && decoded->mnemonic != ZYDIS_MNEMONIC_MOVSXD &&
         decoded->mnemonic != ZYDIS_MNEMONIC_MOVSX && decoded->mnemonic != ZYDIS_MNEMONIC_MOVZX &&
         decoded->mnemonic != ZYDIS_MNEMONIC_CDQE) ||
        !is_low_part(&operands[0]) || (!is_low_part(source) && !is_pointee(source)))
        return;
    effect->loads = source->type == ZYDIS_OPERAND_TYPE_MEMORY;
    effect->from = __builtin_ctz(bit_of(effect->loads ? source->mem.base : source->reg.value));
    effect->bytes = source->size / 8;
}

static bool clears_register(const ZydisDecodedInstruction *decoded,
                            const ZydisDecodedOperand *operands)
{
    return decoded->mnemonic == ZYDIS_MNEMONIC_XOR && is_low_part(&operands[0]) &&
           is_low_part(&operands[1]) && operands[0].reg.value == operands[1].reg.value;
}

static void add_operand(const ZydisDecodedOperand *operand, struct data_effect *effect)
{
    bool written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        effect->written |= written ? bit_of(operand->reg.value) : 0;
        /* A conditional write may leave the old value in use. */
        if (operand->actions & ~ZYDIS_OPERAND_ACTION_WRITE)
            effect->read |= bit_of(operand->reg.value);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        effect->read |= bit_of(operand->mem.base) | bit_of(operand->mem.index);
        effect->writes_stack_arguments |=
            written && operand->mem.base == ZYDIS_REGISTER_RSP &&
            (operand->mem.disp.value >= 0 || operand->mem.index != ZYDIS_REGISTER_NONE);
    }
}

struct data_effect arch__data_effect(const struct code *code, uint64_t address)
{
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

    if (!x86__decode(code, address, &decoded, operands))
        return (struct data_effect){UINT64_MAX, UINT32_MAX, UINT32_MAX,
                                    .writes_stack_arguments = true};

    struct data_effect effect = {.next = address + decoded.length};

    if (decoded.mnemonic == ZYDIS_MNEMONIC_NOP)
        return effect;
    for (unsigned i = 0; i < decoded.operand_count; i++)
        add_operand(&operands[i], &effect);
    if (clears_register(&decoded, operands))
        effect.read = 0;
    find_copy(&decoded, operands, &effect);
    return effect;
}
