#include "sites/frames.h"

#include "sites/binary_private.h"
#include "sites/depth.h"
#include "sites/flow.h"

#include <string.h>

enum {
    MOST_RULES = 1024,
    CALL_BITS = 9,
    FUNCTION_BITS = 6,
    MOST_EXITS = 64,
};

struct known_call {
    uint64_t return_address;
    struct call call;
    bool exists;
};

struct known_function {
    uint64_t address;
    bool tail_calls;
};

struct frame_cache {
    size_t rule_count, evictions;
    struct known_call calls[1 << CALL_BITS];
    struct known_function functions[1 << FUNCTION_BITS];
    struct frame_rule rules[MOST_RULES]; /* sorted by `low` */
};

static struct frame_cache *cache_of(struct binary *binary)
{
    if (!binary->frames)
        binary->frames = g_new0(struct frame_cache, 1);
    return binary->frames;
}

static size_t hash(uint64_t value, unsigned bits)
{
    return (value * 0x9e3779b97f4a7c15) >> (64 - bits);
}

static struct frame_rule rule_without_table(struct binary *binary, uint64_t address)
{
    struct frame_rule rule = {0};
    struct code code;

    if (image__stub_slot(&binary->image, address))
        return (struct frame_rule){
            .low = address, .high = address + 1, .cfa = CFA_FROM_SP, .cfa_offset = ARCH_WORD};
    if (!symbols__function_at(&binary->image, address, &rule.low, &rule.high))
        return rule;

    g_autofree uint8_t *bytes = image__code(&binary->image, rule.low, rule.high - rule.low, &code);

    return bytes && code__holds(&code, address) ? depth__rule(&code, address) : rule;
}

static struct frame_rule read_rule(struct binary *binary, uint64_t address)
{
    g_auto(fde_t) fde = {0};
    struct frame_rule rule = binary__find_fde(binary, address, &fde)
                                 ? cfi__rule(&fde, address)
                                 : rule_without_table(binary, address);

    rule.low = MAX(rule.low, fde.start);
    rule.high = MIN(rule.high, fde.end);
    return rule;
}

static size_t rules_starting_by(const struct frame_cache *cache, uint64_t address)
{
    size_t low = 0, high = cache->rule_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (cache->rules[middle].low <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void keep_rule(struct frame_cache *cache, struct frame_rule rule)
{
    struct frame_rule *rules = cache->rules;

    if (cache->rule_count == MOST_RULES) {
        size_t victim = hash(++cache->evictions, 32) % MOST_RULES;

        memmove(rules + victim, rules + victim + 1, (--cache->rule_count - victim) * sizeof rule);
    }

    size_t place = rules_starting_by(cache, rule.low);

    memmove(rules + place + 1, rules + place, (cache->rule_count++ - place) * sizeof rule);
    rules[place] = rule;
}

struct frame_rule frames__rule(struct binary *binary, uint64_t address)
{
    struct frame_cache *cache = cache_of(binary);
    size_t count = rules_starting_by(cache, address);

    if (count > 0 && address < cache->rules[count - 1].high)
        return cache->rules[count - 1];

    struct frame_rule rule = read_rule(binary, address);

    keep_rule(cache, rule);
    return rule;
}

static struct known_call read_call(const struct image *image, uint64_t return_address)
{
    struct known_call known = {.return_address = return_address};
    struct instruction instruction;
    struct code code;
    g_autofree uint8_t *bytes =
        image__code(image, return_address - ARCH_LONGEST_CALL, ARCH_LONGEST_CALL, &code);

    known.exists =
        bytes && code.size == ARCH_LONGEST_CALL && arch__call_before(&code, &instruction);
    if (!known.exists)
        return known;
    known.call.slot =
        instruction.indirect ? instruction.reference : image__stub_slot(image, instruction.target);
    if (!known.call.slot && !instruction.indirect &&
        image__extent(image, instruction.target, PF_X).size)
        known.call.target = instruction.target;
    return known;
}

bool frames__call_before(struct binary *binary, uint64_t return_address, struct call *call)
{
    struct known_call *known = &cache_of(binary)->calls[hash(return_address, CALL_BITS)];

    if (known->return_address != return_address)
        *known = read_call(&binary->image, return_address);
    *call = known->call;
    return known->exists;
}

static bool read_tail_calls(struct binary *binary, uint64_t address)
{
    g_auto(fde_t) fde = {0};
    struct code code;

    if (!binary__find_fde(binary, address, &fde) &&
        !symbols__function_at(&binary->image, address, &fde.start, &fde.end))
        return false;

    g_autofree uint8_t *bytes = image__code(&binary->image, address, fde.end - address, &code);
    g_autoptr(flow_t) flow = flow__new(&code);

    if (bytes)
        flow__follow(flow, address);
    for (guint i = 0; i < MIN(flow->exits->len, MOST_EXITS); i++) {
        if (binary__may_be_bare(binary, g_array_index(flow->exits, uint64_t, i)))
            return true;
    }
    for (guint i = 0; i < MIN(flow->indirect_jumps->len, MOST_EXITS); i++) {
        if (binary__may_be_bare(binary,
                                g_array_index(flow->indirect_jumps, struct instruction, i).address))
            return true;
    }
    return false;
}

bool frames__may_tail_call(struct binary *binary, uint64_t address)
{
    struct known_function *known = &cache_of(binary)->functions[hash(address, FUNCTION_BITS)];

    if (known->address != address)
        *known = (struct known_function){address, read_tail_calls(binary, address)};
    return known->tail_calls;
}
