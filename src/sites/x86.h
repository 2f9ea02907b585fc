/* What the x86-64 files share. */
#pragma once

#include "sites/arch.h"

#include <Zydis/Zydis.h>

/* `operands` is NULL, which is faster, or has room for ZYDIS_MAX_OPERAND_COUNT. */
bool x86__decode(const struct code *code, uint64_t address, ZydisDecodedInstruction *decoded,
                 ZydisDecodedOperand *operands);

/* The rules of the kernel's uprobes. Only what is probeable can be emulated. */
bool x86__probeable(const ZydisDecodedInstruction *decoded);
bool x86__emulated(const ZydisDecodedInstruction *decoded);
