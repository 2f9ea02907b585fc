/* Any bytes as the code of a function. */
#include "sites/depth.h"
#include "sites/entry.h"
#include "sites/flow.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_entry(const struct flow *flow, unsigned options)
{
    struct entry entry;

    if (!entry__choose(&flow->code, options, &entry))
        return;
    g_assert_true(entry.instruction.probeable);

    /* Decoding straight from the start must arrive at the site. */
    struct instruction instruction = {.next = flow->code.address};

    while (instruction.next < entry.instruction.address)
        g_assert_true(arch__decode(&flow->code, instruction.next, &instruction));
    g_assert_cmpuint(instruction.next, ==, entry.instruction.address);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct code code = {0x100000, data, size};
    uint64_t middle = code.address + size / 2;
    struct instruction call;

    if (size == 0)
        return 0;

    g_autoptr(flow_t) flow = flow__new(&code);
    struct frame_rule rule = depth__rule(&code, middle);

    g_assert_true(rule.low <= middle && middle < rule.high);
    flow__follow(flow, code.address);
    flow__fill_gaps(flow);
    check_entry(flow, 0);
    check_entry(flow, ENTRY_GO);
    arch__stub_slot(&code);
    arch__call_before(&code, &call);
    return 0;
}
