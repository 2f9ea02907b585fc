/* x86-64 code, followed on values that are known only by their origin. */
#include "sites/origin.h"

#include "sites/x86.h"

#include <string.h>

enum {
    REGISTERS = 16,
    STACK_SLOTS = 32,
    MOST_CALLS = 2,
    MOST_PATH_STEPS = 400,
    MOST_STEPS = 20000,
    MOST_FORKS = 6, /* at one instruction */
};

enum {
    RSP = 4,
    RSI = 6,
    RDI = 7,
};

/* The low bit of a condition code negates it. */
enum condition {
    IF_BELOW = 2,
    IF_EQUAL = 4,
    IF_NOT_ABOVE = 6,
    IF_LESS = 12,
    IF_NOT_GREATER = 14,
};

/* What the flags stand for. */
struct comparison {
    bool tells_equal, tells_order;
    int64_t left, right;
};

struct path {
    uint64_t address;
    unsigned steps, calls;
    uint64_t returns[MOST_CALLS];
    struct origin registers[REGISTERS], stack[STACK_SLOTS];
    struct comparison flags;
};

struct search {
    const struct image *image;
    GArray *waiting;   /* struct path */
    GHashTable *forks; /* address -> how many */
    struct origin answer;
    bool disagrees;
    struct path path;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static const struct origin unknown;

static struct origin number(uint64_t value)
{
    return (struct origin){.root = ROOT_NUMBER, .offsets = {(int64_t)value}};
}

static struct origin sum(struct origin left, struct origin right)
{
    struct origin base = right.root == ROOT_NUMBER ? left : right;
    struct origin step = right.root == ROOT_NUMBER ? right : left;

    if (step.root != ROOT_NUMBER || base.root == ROOT_UNKNOWN)
        return unknown;
    base.offsets[base.loads] = (int64_t)((uint64_t)base.offsets[base.loads] + step.offsets[0]);
    return base;
}

static bool is_zero(struct origin value)
{
    return value.root == ROOT_NUMBER && !value.offsets[0];
}

static struct origin product(struct origin left, struct origin right)
{
    if (is_zero(left) || is_zero(right))
        return number(0);
    if (left.root != ROOT_NUMBER || right.root != ROOT_NUMBER)
        return unknown;
    return number((uint64_t)left.offsets[0] * right.offsets[0]);
}

static struct origin narrowed(struct origin value, unsigned bits)
{
    if (bits >= 64)
        return value;
    if (value.root == ROOT_NUMBER)
        return number(value.offsets[0] & ((1ULL << bits) - 1));
    return value.loads && !value.offsets[value.loads] && bits >= 32 ? value : unknown;
}

static struct origin sign_extended(struct origin value, unsigned bits)
{
    unsigned spare = 64 - CLAMP(bits, 8, 64);

    if (value.root != ROOT_NUMBER)
        return value;
    return number((int64_t)((uint64_t)value.offsets[0] << spare) >> spare);
}

/* NULL for any but a general register. */
static struct origin *register_of(struct search *search, ZydisRegister name)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

    if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
        return NULL;
    return &search->path.registers[whole - ZYDIS_REGISTER_RAX];
}

static struct origin read_register(struct search *search, ZydisRegister name)
{
    const struct origin *value = register_of(search, name);

    if (name == ZYDIS_REGISTER_NONE)
        return number(0);
    if (name == ZYDIS_REGISTER_RIP)
        return (struct origin){.root = ROOT_IMAGE, .offsets = {(int64_t)search->path.address}};
    if (!value)
        return unknown;
    if (name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH)
        return value->root == ROOT_NUMBER ? number(value->offsets[0] >> 8 & 0xff) : unknown;
    return narrowed(*value, ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, name));
}

static struct origin address_of(struct search *search, const ZydisDecodedOperand *operand)
{
    struct origin index = read_register(search, operand->mem.index);

    if (operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS)
        return unknown;
    if (operand->mem.scale > 1)
        index = product(index, number(operand->mem.scale));
    return sum(sum(read_register(search, operand->mem.base), index),
               number(operand->mem.disp.value));
}

/* The word of the function's own frame that holds `address`; NULL if none does. */
static struct origin *slot_at(struct search *search, struct origin address)
{
    uint64_t slot = ~(uint64_t)address.offsets[0] / ARCH_WORD;

    return address.root == ROOT_STACK && slot < STACK_SLOTS ? &search->path.stack[slot] : NULL;
}

/* The file's own address that a slot of its global offset table holds; 0 for anything else. */
static uint64_t fixed_pointer(const struct image *image, struct origin address)
{
    const Elf64_Phdr *fixed = image__segment(image, PT_GNU_RELRO);
    uint64_t slot = address.offsets[0], pointer;

    return fixed && address.root == ROOT_IMAGE && !address.loads &&
                   slot - fixed->p_vaddr < fixed->p_memsz &&
                   image__read_address(image, slot, &pointer, sizeof(pointer))
               ? pointer
               : 0;
}

static struct origin load(struct search *search, struct origin address, unsigned bits)
{
    const struct origin *slot = slot_at(search, address);
    uint64_t pointer = bits == 64 ? fixed_pointer(search->image, address) : 0;

    if (pointer)
        return (struct origin){.root = ROOT_IMAGE, .offsets = {(int64_t)pointer}};
    if (slot && address.offsets[0] % ARCH_WORD == 0)
        return narrowed(*slot, bits);
    if ((address.root != ROOT_IMAGE && address.root != ROOT_OBJECT) ||
        address.loads == ORIGIN_MOST_LOADS)
        return unknown;
    address.loads++;
    address.width = bits / 8;
    return address;
}

static void note_answer(struct search *search, struct origin value)
{
    const struct origin *known = &search->answer;

    if (!value.loads || value.offsets[value.loads])
        return;
    search->disagrees |= known->root != ROOT_UNKNOWN &&
                         (known->root != value.root || known->loads != value.loads ||
                          memcmp(known->offsets, value.offsets, sizeof(value.offsets)) != 0);
    search->answer = value;
}

static void store(struct search *search, struct origin address, struct origin value)
{
    struct origin *slot = slot_at(search, address);

    if (slot)
        *slot = address.offsets[0] % ARCH_WORD ? unknown : value;
    else if (address.root == ROOT_ANSWER && !address.offsets[0])
        note_answer(search, value);
}

static struct origin get(struct search *search, unsigned index)
{
    const ZydisDecodedOperand *operand = &search->operands[index];

    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return read_register(search, operand->reg.value);
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return load(search, address_of(search, operand), operand->size);
    return operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? number(operand->imm.value.u) : unknown;
}

static void put(struct search *search, unsigned index, struct origin value)
{
    const ZydisDecodedOperand *operand = &search->operands[index];

    value = narrowed(value, operand->size);
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        store(search, address_of(search, operand), value);
    else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
             register_of(search, operand->reg.value))
        *register_of(search, operand->reg.value) = operand->size < 32 ? unknown : value;
}

static void compare(struct search *search, struct origin left, struct origin right,
                    bool tells_order)
{
    unsigned bits = search->operands[0].size;
    bool known = left.root == ROOT_NUMBER && right.root == ROOT_NUMBER;

    search->path.flags =
        (struct comparison){known, known && tells_order, sign_extended(left, bits).offsets[0],
                            sign_extended(right, bits).offsets[0]};
}

static struct origin bitwise(const struct search *search, struct origin left, struct origin right)
{
    uint64_t a = left.offsets[0], b = right.offsets[0];

    if (left.root != ROOT_NUMBER || right.root != ROOT_NUMBER)
        return unknown;
    switch (search->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_OR:
        return number(a | b);
    case ZYDIS_MNEMONIC_XOR:
        return number(a ^ b);
    case ZYDIS_MNEMONIC_SHL:
        return number(a << (b & 63));
    case ZYDIS_MNEMONIC_SHR:
        return number(a >> (b & 63));
    case ZYDIS_MNEMONIC_SAR:
        return number(sign_extended(left, search->operands[0].size).offsets[0] >> (b & 63));
    default:
        return number(a & b);
    }
}

static void do_bitwise(struct search *search)
{
    const ZydisDecodedOperand *operands = search->operands;
    bool clears = search->decoded.mnemonic == ZYDIS_MNEMONIC_XOR &&
                  operands[0].type == operands[1].type &&
                  operands[0].reg.value == operands[1].reg.value;
    struct origin result = clears ? number(0) : bitwise(search, get(search, 0), get(search, 1));

    compare(search, result, number(0), search->decoded.meta.category == ZYDIS_CATEGORY_LOGICAL);
    if (search->decoded.mnemonic != ZYDIS_MNEMONIC_TEST)
        put(search, 0, result);
}

static void forget_what_is_written(struct search *search)
{
    for (unsigned i = 0; i < search->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &search->operands[i];

        if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        put(search, i, unknown);
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->reg.value == ZYDIS_REGISTER_RFLAGS)
            compare(search, unknown, unknown, false);
    }
}

static void move_stack(struct search *search, int bytes)
{
    search->path.registers[RSP] = sum(search->path.registers[RSP], number(bytes));
}

static void compute(struct search *search)
{
    struct origin *registers = search->path.registers;
    unsigned last = MAX(search->decoded.operand_count_visible, 2) - 1;

    switch (search->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
        return put(search, 0, get(search, 1));
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
        return put(search, 0, sign_extended(get(search, 1), 32));
    case ZYDIS_MNEMONIC_LEA:
        return put(search, 0, address_of(search, &search->operands[1]));
    case ZYDIS_MNEMONIC_ADD:
        put(search, 0, sum(get(search, 0), get(search, 1)));
        return compare(search, get(search, 0), number(0), false);
    case ZYDIS_MNEMONIC_SUB:
        compare(search, get(search, 0), get(search, 1), true);
        return put(search, 0, sum(get(search, 0), product(get(search, 1), number(-1))));
    case ZYDIS_MNEMONIC_CMP:
        return compare(search, get(search, 0), get(search, 1), true);
    case ZYDIS_MNEMONIC_IMUL:
        if (search->decoded.operand_count_visible < 2)
            return forget_what_is_written(search);
        compare(search, unknown, unknown, false);
        return put(search, 0, product(get(search, last - 1), get(search, last)));
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_SHL:
    case ZYDIS_MNEMONIC_SHR:
    case ZYDIS_MNEMONIC_SAR:
        return do_bitwise(search);
    case ZYDIS_MNEMONIC_PUSH:
        store(search, sum(registers[RSP], number(-ARCH_WORD)), get(search, 0));
        return move_stack(search, -ARCH_WORD);
    case ZYDIS_MNEMONIC_POP:
        put(search, 0, load(search, registers[RSP], 64));
        return move_stack(search, ARCH_WORD);
    default:
        return forget_what_is_written(search);
    }
}

/* Whether the instruction's condition holds: 0, 1, or -1 if that is not known. */
static int decide(const struct search *search)
{
    const struct comparison *flags = &search->path.flags;
    int code = search->decoded.opcode & 0xf, negated = code & 1;

    if (code - negated == IF_EQUAL && flags->tells_equal)
        return (flags->left == flags->right) ^ negated;
    switch (flags->tells_order ? code - negated : 0) {
    case IF_BELOW:
        return ((uint64_t)flags->left < (uint64_t)flags->right) ^ negated;
    case IF_NOT_ABOVE:
        return ((uint64_t)flags->left <= (uint64_t)flags->right) ^ negated;
    case IF_LESS:
        return (flags->left < flags->right) ^ negated;
    case IF_NOT_GREATER:
        return (flags->left <= flags->right) ^ negated;
    default:
        return -1;
    }
}

/* Where both can happen, the path on which the condition fails is left for later. */
static bool holds(struct search *search)
{
    int decision = decide(search);
    void *place = GSIZE_TO_POINTER(search->path.address);
    unsigned forks = GPOINTER_TO_UINT(g_hash_table_lookup(search->forks, place));

    if (decision < 0 && forks < MOST_FORKS) {
        g_hash_table_insert(search->forks, place, GUINT_TO_POINTER(forks + 1));
        g_array_append_val(search->waiting, search->path);
    }
    return decision;
}

/* False where the path ends, or leaves the file. */
static bool jump(struct search *search)
{
    struct path *path = &search->path;
    ZydisInstructionCategory category = search->decoded.meta.category;

    if (category == ZYDIS_CATEGORY_RET && path->calls) {
        move_stack(search, ARCH_WORD);
        path->address = path->returns[--path->calls];
        return true;
    }
    if (category == ZYDIS_CATEGORY_RET || search->operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return false;
    if (category == ZYDIS_CATEGORY_CALL) {
        if (path->calls == MOST_CALLS)
            return false;
        move_stack(search, -ARCH_WORD);
        path->returns[path->calls++] = path->address;
    }
    if (category != ZYDIS_CATEGORY_COND_BR || holds(search))
        path->address += search->operands[0].imm.value.u;
    return true;
}

static bool step(struct search *search)
{
    struct code code;
    g_autofree uint8_t *bytes =
        image__code(search->image, search->path.address, ZYDIS_MAX_INSTRUCTION_LENGTH, &code);

    if (!bytes || search->path.steps++ == MOST_PATH_STEPS ||
        !x86__decode(&code, search->path.address, &search->decoded, search->operands))
        return false;
    search->path.address += search->decoded.length;
    switch (search->decoded.meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_UNCOND_BR:
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_RET:
        return jump(search);
    case ZYDIS_CATEGORY_CMOV:
        if (holds(search))
            put(search, 0, get(search, 1));
        return true;
    default:
        compute(search);
        return search->decoded.mnemonic != ZYDIS_MNEMONIC_UD2;
    }
}

struct origin origin__of_answer(const struct image *image, uint64_t function,
                                struct origin argument)
{
    g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(struct path));
    g_autoptr(GHashTable) forks = g_hash_table_new(NULL, NULL);
    struct search search = {.image = image, .waiting = waiting, .forks = forks};
    unsigned next = 0;

    search.path.address = function;
    search.path.registers[RDI] = argument;
    search.path.registers[RSI].root = ROOT_ANSWER;
    search.path.registers[RSP].root = ROOT_STACK;
    for (unsigned steps = 0; function && steps < MOST_STEPS; steps++) {
        if (step(&search))
            continue;
        if (next == waiting->len)
            break;
        search.path = g_array_index(waiting, struct path, next++);
    }
    return search.disagrees ? unknown : search.answer;
}
