#include "sites/entry.h"

#include "sites/flow.h"

enum {
    LONGEST_MOVE = 64 /* instructions */
};

/* The straight run from the start of a function, up to the first change of the stack pointer. */
struct entry_block {
    uint64_t start;
    struct instruction first, emulated; /* zero where there is none */
    bool opens_frame;
};

static struct entry_block read_block(const struct code *function, uint64_t start)
{
    struct entry_block block = {.start = start};
    struct instruction instruction = {.next = start};

    for (int i = 0; i < LONGEST_MOVE && arch__decode(function, instruction.next, &instruction);
         i++) {
        if (instruction.probeable && !block.first.probeable)
            block.first = instruction;
        if (instruction.emulated) {
            block.emulated = instruction;
            block.opens_frame = instruction.pushes;
            break;
        }
        if (instruction.step != STEP_NEXT || instruction.lengthy)
            break;

        enum stack_change change = arch__stack_effect(function, instruction.address).change;
        if (change != STACK_KEPT && change != STACK_COPIED) {
            block.opens_frame = true;
            break;
        }
    }
    return block;
}

/* A jump through a table leaves cases that nothing else reaches; a tail call through a pointer
 * does not. */
static bool has_jump_table(const struct flow *flow)
{
    for (guint i = 0; i < flow->indirect_jumps->len; i++) {
        if (g_array_index(flow->indirect_jumps, struct instruction, i).indexed)
            return true;
    }
    return flow->indirect_jumps->len > 0 && flow__has_gaps(flow);
}

static bool runs_again(const struct code *function, const struct entry_block *block, uint64_t site)
{
    /* No table leads back before the opening of a frame, so most functions need no decoding. */
    if (block->opens_frame && !arch__may_branch_to(function, block->start, site))
        return false;

    g_autoptr(flow_t) flow = flow__new(function);

    flow__follow(flow, function->address);
    if (!block->opens_frame && has_jump_table(flow))
        return true;
    if (flow__targets(flow, block->start, site))
        return true;
    if (!flow__has_gaps(flow))
        return false;
    if (!flow__fill_gaps(flow))
        return arch__may_branch_to(function, block->start, site);
    return flow__targets(flow, block->start, site);
}

bool entry__choose(const struct code *function, unsigned options, struct entry *entry)
{
    /* A Go function whose stack must grow starts again from its first instruction. */
    uint64_t start = options & ENTRY_GO ? arch__after_go_stack_check(function) : function->address;
    struct entry_block block = read_block(function, start);

    if (!block.first.probeable)
        return false;
    if (block.emulated.emulated && !block.first.emulated && !(options & ENTRY_EARLIEST) &&
        !runs_again(function, &block, block.emulated.address)) {
        *entry = (struct entry){.instruction = block.emulated};
        return true;
    }
    *entry = (struct entry){
        .instruction = block.first,
        .loops = runs_again(function, &block, block.first.address),
    };
    return true;
}
