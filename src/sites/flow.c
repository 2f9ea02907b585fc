#include "sites/flow.h"

enum mark {
    MARK_START = 1,
    MARK_INSIDE = 2,
    MARK_TARGET = 4,
    MARK_AFTER_CALL = 8,
    MARK_DECODED = MARK_START | MARK_INSIDE,
};

static GArray *new_list(size_t element_size)
{
    return g_array_new(FALSE, FALSE, element_size);
}

struct flow *flow__new(const struct code *code)
{
    struct flow *flow = g_new0(struct flow, 1);

    flow->code = *code;
    flow->marks = g_malloc0(code->size + 1);
    flow->returns = new_list(sizeof(struct instruction));
    flow->calls = new_list(sizeof(struct instruction));
    flow->indirect_jumps = new_list(sizeof(struct instruction));
    flow->references = new_list(sizeof(struct instruction));
    flow->exits = new_list(sizeof(uint64_t));
    return flow;
}

void flow__free(struct flow *flow)
{
    if (!flow)
        return;
    g_free(flow->marks);
    g_array_unref(flow->returns);
    g_array_unref(flow->calls);
    g_array_unref(flow->indirect_jumps);
    g_array_unref(flow->references);
    g_array_unref(flow->exits);
    g_free(flow);
}

static uint8_t marks_at(const struct flow *flow, uint64_t address)
{
    return code__holds(&flow->code, address) ? flow->marks[address - flow->code.address] : 0;
}

static void mark(struct flow *flow, uint64_t address, enum mark bit)
{
    if (code__holds(&flow->code, address))
        flow->marks[address - flow->code.address] |= bit;
}

static bool goes_to_target(const struct instruction *instruction)
{
    return instruction->step == STEP_BRANCH ||
           (instruction->step == STEP_JUMP && !instruction->indirect);
}

static void record(struct flow *flow, const struct instruction *instruction, GArray *pending)
{
    mark(flow, instruction->address, MARK_START);
    for (uint64_t address = instruction->address + 1; address != instruction->next; address++)
        mark(flow, address, MARK_INSIDE);

    if (instruction->reference) {
        g_array_append_vals(flow->references, instruction, 1);
        /* A function's own address is taken to call it, not to jump there. */
        if (instruction->takes_address && instruction->reference != flow->code.address)
            mark(flow, instruction->reference, MARK_TARGET);
    }
    if (goes_to_target(instruction)) {
        mark(flow, instruction->target, MARK_TARGET);
        g_array_append_val(code__holds(&flow->code, instruction->target) ? pending : flow->exits,
                           instruction->target);
    } else if (instruction->step == STEP_JUMP) {
        g_array_append_vals(flow->indirect_jumps, instruction, 1);
    } else if (instruction->step == STEP_RETURN) {
        g_array_append_vals(flow->returns, instruction, 1);
    } else if (instruction->step == STEP_CALL) {
        g_array_append_vals(flow->calls, instruction, 1);
        mark(flow, instruction->next, MARK_AFTER_CALL);
    }
}

static void follow_block(struct flow *flow, uint64_t address, GArray *pending)
{
    struct instruction instruction;
    /* What ends in a call, or is only padding, does not run on into the next function. */
    bool runs_on = false;

    for (; code__holds(&flow->code, address); address = instruction.next) {
        if (marks_at(flow, address) & MARK_START)
            return;
        if (!arch__decode(&flow->code, address, &instruction)) {
            flow->broken = true;
            return;
        }
        record(flow, &instruction, pending);
        if (instruction.step == STEP_JUMP || instruction.step == STEP_RETURN ||
            instruction.step == STEP_TRAP)
            return;
        if (!instruction.padding)
            runs_on = instruction.step != STEP_CALL;
    }
    if (runs_on)
        g_array_append_val(flow->exits, address);
}

void flow__follow(struct flow *flow, uint64_t address)
{
    g_autoptr(GArray) pending = new_list(sizeof(uint64_t));

    g_array_append_val(pending, address);
    for (guint i = 0; i < pending->len; i++)
        follow_block(flow, g_array_index(pending, uint64_t, i), pending);
}

bool flow__has_gaps(const struct flow *flow)
{
    struct instruction instruction;

    for (uint64_t address = flow->code.address; code__holds(&flow->code, address);) {
        if (marks_at(flow, address) & MARK_DECODED)
            address++;
        else if (arch__decode(&flow->code, address, &instruction) && instruction.padding)
            address = instruction.next;
        else
            return true;
    }
    return false;
}

/* Decodes the gaps from end to end into `found`. Code joins what is known exactly; data rarely
 * does. */
static bool sweep_gaps(const struct flow *flow, struct flow *found, GArray *targets)
{
    struct instruction instruction;

    for (uint64_t address = flow->code.address; code__holds(&flow->code, address);) {
        if (marks_at(flow, address) & MARK_DECODED) {
            address++;
            continue;
        }
        if (!arch__decode(&flow->code, address, &instruction))
            return false;
        record(found, &instruction, targets);
        for (; address != instruction.next; address++) {
            if (marks_at(flow, address) & MARK_DECODED)
                return false;
        }
    }
    return true;
}

static bool refers_to(const struct flow *flow, const struct flow *gaps)
{
    for (guint i = 0; i < flow->references->len; i++) {
        uint64_t reference = g_array_index(flow->references, struct instruction, i).reference;

        if (marks_at(gaps, reference) & MARK_DECODED)
            return true;
    }
    return false;
}

static bool gaps_are_code(const struct flow *flow, struct flow *gaps)
{
    g_autoptr(GArray) targets = new_list(sizeof(uint64_t));

    if (flow->broken || !sweep_gaps(flow, gaps, targets) || refers_to(flow, gaps) ||
        refers_to(gaps, gaps))
        return false;
    for (guint i = 0; i < targets->len; i++) {
        uint64_t target = g_array_index(targets, uint64_t, i);

        if (!((marks_at(flow, target) | marks_at(gaps, target)) & MARK_START))
            return false;
    }
    return true;
}

bool flow__fill_gaps(struct flow *flow)
{
    struct flow *gaps = flow__new(&flow->code);
    bool are_code = gaps_are_code(flow, gaps);

    for (size_t i = 0; are_code && i < flow->code.size; i++) {
        if ((gaps->marks[i] & MARK_START) && !(flow->marks[i] & MARK_START))
            flow__follow(flow, flow->code.address + i);
    }
    flow__free(gaps);
    return are_code;
}

bool flow__is_boundary(const struct flow *flow, uint64_t address)
{
    return (marks_at(flow, address) & MARK_DECODED) == MARK_START;
}

bool flow__follows_call(const struct flow *flow, uint64_t address)
{
    return marks_at(flow, address) & MARK_AFTER_CALL;
}

bool flow__targets(const struct flow *flow, uint64_t low, uint64_t high)
{
    for (uint64_t address = low; address <= high && code__holds(&flow->code, address); address++) {
        if (marks_at(flow, address) & MARK_TARGET)
            return true;
    }
    return false;
}
