/* Which instructions uprobes take, after arch/x86/kernel/uprobes.c. Kernels differ, and one refusal
 * fails a whole link, so this accepts only what they all handle alike. */
#include "sites/x86.h"

#include <string.h>

static bool is_among(uint8_t byte, const char *bytes)
{
    return byte != 0 && strchr(bytes, byte) != NULL;
}

static bool prefixes_are_accepted(const ZydisDecodedInstruction *decoded)
{
    bool branches = decoded->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE;

    for (unsigned i = 0; i < decoded->raw.prefix_count; i++) {
        uint8_t prefix = decoded->raw.prefixes[i].value;

        /* es, cs, ss, ds (also read as notrack or a branch hint), address size, lock */
        if (is_among(prefix, "\x26\x2e\x36\x3e\x67\xf0"))
            return false;
        /* Intel and AMD disagree on 16-bit branches. */
        if (prefix == 0x66 && branches)
            return false;
        /* The kernel's decoder expects REX last. */
        if ((prefix & 0xf0) == 0x40 && i + 1 != decoded->raw.prefix_count)
            return false;
    }
    return true;
}

static bool opcode_is_accepted(const ZydisDecodedInstruction *decoded)
{
    static const char one_byte[] = "\x6c\x6d\x6e\x6f\xe4\xe5\xe6\xe7\xec\xed\xee\xef" /* ports */
                                   "\xcc\xcd\xcf\xf1\xf4\xfa\xfb" /* traps, interrupts */
                                   "\x8e"                         /* mov ss delays the step */
                                   "\x9c\x9d"                     /* expose the trap flag */
                                   "\xe0\xe1\xe2\xe3";            /* loop, jrcxz */
    static const char two_bytes[] = "\x01\x05\x06\x07\x08\x09\x0b\x30\x34\x35\x37\x78\x79\xae";

    switch (decoded->opcode_map) {
    case ZYDIS_OPCODE_MAP_DEFAULT:
        /* With a prefix, 0x90 is refused, or skipped as a nop even where it swaps registers. */
        if (decoded->opcode == 0x90)
            return decoded->length == 1;
        return !is_among(decoded->opcode, one_byte);
    case ZYDIS_OPCODE_MAP_0F:
        /* New kernels rewrite long nops into calls. */
        return decoded->opcode != 0 && !is_among(decoded->opcode, two_bytes) &&
               decoded->mnemonic != ZYDIS_MNEMONIC_NOP;
    default:
        return true;
    }
}

bool x86__probeable(const ZydisDecodedInstruction *decoded)
{
    const ZydisInstructionAttributes refused = ZYDIS_ATTRIB_IS_PRIVILEGED | ZYDIS_ATTRIB_HAS_REP |
                                               ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;

    /* Some kernels take the opcode of a VEX or EVEX instruction for that of a nop or a branch. */
    return decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
           !(decoded->attributes & refused) && decoded->meta.branch_type != ZYDIS_BRANCH_TYPE_FAR &&
           decoded->meta.isa_ext != ZYDIS_ISA_EXT_RTM && decoded->mnemonic != ZYDIS_MNEMONIC_UD0 &&
           decoded->mnemonic != ZYDIS_MNEMONIC_UD1 && prefixes_are_accepted(decoded) &&
           opcode_is_accepted(decoded);
}

bool x86__emulated(const ZydisDecodedInstruction *decoded)
{
    uint8_t opcode = decoded->opcode;

    if (decoded->opcode_map == ZYDIS_OPCODE_MAP_0F)
        return (opcode & 0xf0) == 0x80;
    if (decoded->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT)
        return false;
    if ((opcode & 0xf8) == 0x50)
        return decoded->length == 1 ||
               (decoded->length == 2 && decoded->raw.prefixes[0].value == 0x41);
    return (opcode & 0xf0) == 0x70 || is_among(opcode, "\x90\xe8\xe9\xeb");
}
