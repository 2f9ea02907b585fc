/* x86-64 instructions as steps of control flow. */
#include "sites/x86.h"

#include <elf.h>
#include <string.h>

const struct architecture arch = {
    .elf_machine = EM_X86_64,
    .dwarf_sp = 7,
    .dwarf_fp = 6,
    .dwarf_ip = 16,
    .argument_registers = {14, 13, 12, 11, 9, 8}, /* rdi, rsi, rdx, rcx, r8, r9 */
};

bool x86__decode(const struct code *code, uint64_t address, ZydisDecodedInstruction *decoded,
                 ZydisDecodedOperand *operands)
{
    ZydisDecoder decoder;

    if (!code__holds(code, address))
        return false;

    const uint8_t *bytes = code->bytes + (address - code->address);
    size_t size = code->size - (address - code->address);

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (operands)
        return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, decoded, operands));
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, decoded));
}

static enum step step_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        return STEP_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return STEP_JUMP;
    case ZYDIS_MNEMONIC_RET:
        return STEP_RETURN;
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
        return STEP_TRAP;
    default:
        return decoded->raw.imm[0].is_relative ? STEP_BRANCH : STEP_NEXT;
    }
}

bool arch__decode(const struct code *code, uint64_t address, struct instruction *instruction)
{
    ZydisDecodedInstruction decoded;

    if (!x86__decode(code, address, &decoded, NULL))
        return false;

    *instruction = (struct instruction){
        .address = address,
        .next = address + decoded.length,
        .step = step_of(&decoded),
        .takes_address = decoded.mnemonic == ZYDIS_MNEMONIC_LEA,
        .padding =
            decoded.mnemonic == ZYDIS_MNEMONIC_NOP || decoded.mnemonic == ZYDIS_MNEMONIC_INT3,
        .lengthy = decoded.meta.category == ZYDIS_CATEGORY_SYSCALL ||
                   decoded.meta.category == ZYDIS_CATEGORY_INTERRUPT ||
                   decoded.meta.category == ZYDIS_CATEGORY_STRINGOP,
        .pushes = decoded.mnemonic == ZYDIS_MNEMONIC_PUSH,
        .probeable = x86__probeable(&decoded),
    };
    instruction->emulated = instruction->probeable && x86__emulated(&decoded);

    if (decoded.raw.imm[0].is_relative) {
        instruction->target = instruction->next + (uint64_t)decoded.raw.imm[0].value.s;
        return true;
    }
    if (decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE)
        instruction->reference = instruction->next + (uint64_t)decoded.raw.disp.value;
    instruction->indirect = instruction->step == STEP_CALL || instruction->step == STEP_JUMP;
    instruction->indexed = instruction->indirect && (decoded.attributes & ZYDIS_ATTRIB_HAS_SIB) &&
                           decoded.raw.sib.scale != 0;
    return true;
}

static bool may_branch_short(const struct code *code, uint64_t low, uint64_t high)
{
    for (size_t end = 2; end <= code->size && code->address + end <= high + 128; end++) {
        uint8_t opcode = code->bytes[end - 2];
        uint64_t target = code->address + end + (uint64_t)(int8_t)code->bytes[end - 1];

        if (target - low <= high - low &&
            ((opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0 || opcode == 0xeb))
            return true;
    }
    return false;
}

bool arch__may_branch_to(const struct code *code, uint64_t low, uint64_t high)
{
    uint32_t origin = code->address - low;
    uint32_t span = high - low;

    for (size_t end = 5; end <= code->size; end++) {
        uint32_t displacement;

        memcpy(&displacement, code->bytes + end - 4, sizeof displacement);
        if ((uint32_t)(origin + end + displacement) > span)
            continue;

        uint8_t opcode = code->bytes[end - 5];
        if (opcode == 0xe9 || (opcode & 0xf0) == 0x80 || opcode == 0xf8) /* jmp, jcc, xbegin */
            return true;
    }
    return may_branch_short(code, low, high);
}

/* The check compares the stack pointer, or a register derived from it, with the guard that lies 16
 * bytes into the goroutine's descriptor. */
uint64_t arch__after_go_stack_check(const struct code *code)
{
    enum {
        LONGEST_CHECK = 12,
        GUARD = 16
    };
    uint64_t address = code->address;
    bool guard_read = false;
    ZydisDecodedInstruction decoded;

    for (int i = 0; i < LONGEST_CHECK && x86__decode(code, address, &decoded, NULL); i++) {
        if (arch__stack_effect(code, address).change == STACK_GROWN)
            break;
        address += decoded.length;
        guard_read |= decoded.raw.disp.size != 0 && decoded.raw.disp.value == GUARD;
        if (decoded.mnemonic == ZYDIS_MNEMONIC_JBE && guard_read)
            return address;
        if (step_of(&decoded) != STEP_NEXT && step_of(&decoded) != STEP_BRANCH)
            break;
    }
    return code->address;
}

uint64_t arch__stub_slot(const struct code *code)
{
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    static const uint8_t load_r11d[] = {0x41, 0xbb}; /* the stub's number, from the mold linker */
    struct instruction jump;
    size_t skip = 0;

    if (code->size < sizeof endbr64)
        return 0;
    if (memcmp(code->bytes, endbr64, sizeof endbr64) == 0)
        skip = sizeof endbr64;
    if (code->size > skip + 6 && memcmp(code->bytes + skip, load_r11d, sizeof load_r11d) == 0)
        skip += 6;
    if (!arch__decode(code, code->address + skip, &jump) || jump.step != STEP_JUMP)
        return 0;
    return jump.reference;
}

bool arch__call_before(const struct code *code, struct instruction *call)
{
    /* The forms that name a target go first: their displacement may look like a short call. */
    static const uint8_t lengths[] = {5, 6, 2, 3, 7, 4, ARCH_LONGEST_CALL};
    uint64_t end = code->address + code->size;

    for (size_t i = 0; i < sizeof lengths; i++) {
        if (arch__decode(code, end - lengths[i], call) && call->step == STEP_CALL &&
            call->next == end)
            return true;
    }
    return false;
}
