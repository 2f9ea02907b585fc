#include "sites/arguments.h"

/* What is left of an argument in a register. */
struct content {
    int argument; /* -1 if none */
    bool is_pointee;
    unsigned bytes; /* that are intact, from the low end */
};

struct state {
    struct content registers[SAVED_REGISTERS];
    uint32_t used; /* arguments that an instruction has read */
    bool stack_written;
};

static const struct content nothing = {.argument = -1};

static struct content content_after(const struct state *state, const struct data_effect *effect)
{
    struct content source = state->registers[effect->from];

    if (effect->loads && (source.is_pointee || source.bytes < ARCH_WORD))
        return nothing;
    source.is_pointee |= effect->loads;
    source.bytes = effect->bytes < source.bytes ? effect->bytes : source.bytes;
    return source;
}

static void apply(struct state *state, const struct data_effect *effect)
{
    struct content copy = effect->bytes ? content_after(state, effect) : nothing;

    for (unsigned i = 0; i < SAVED_REGISTERS; i++) {
        if (effect->read >> i & 1 && state->registers[i].argument >= 0)
            state->used |= 1U << state->registers[i].argument;
        if (effect->written >> i & 1)
            state->registers[i] = copy;
    }
    state->stack_written |= effect->writes_stack_arguments;
}

/* A function that keeps only the low half of an argument takes it for a 32-bit integer. */
static unsigned worth(const struct content *content, bool pointee_serves)
{
    if (content->is_pointee)
        return pointee_serves ? content->bytes : 0;
    if (content->bytes == ARCH_WORD)
        return ARCH_WORD + 1;
    return !pointee_serves && content->bytes >= sizeof(int32_t) ? content->bytes : 0;
}

static unsigned char place_of(const struct state *state, int argument, bool pointee_serves)
{
    unsigned home = arch.argument_registers[argument], best_worth = 0;
    unsigned char place = PLACE_LOST;

    for (unsigned i = 0; i < SAVED_REGISTERS; i++) {
        unsigned number = (home + i) % SAVED_REGISTERS;
        const struct content *content = &state->registers[number];

        if (content->argument != argument || worth(content, pointee_serves) <= best_worth)
            continue;
        best_worth = worth(content, pointee_serves);
        if (content->is_pointee)
            place = PLACE_POINTEE | number;
        else
            place = number == home ? 0 : PLACE_MOVED | number;
    }
    return place;
}

bool arguments__follow(const struct code *function, uint64_t site,
                       const struct argument_needs *needs, struct argument_places *places)
{
    struct state state = {0};
    uint32_t lost = 0;

    for (unsigned i = 0; i < SAVED_REGISTERS; i++)
        state.registers[i] = nothing;
    for (int i = 0; i < REGISTER_ARGUMENTS; i++)
        state.registers[arch.argument_registers[i]] = (struct content){i, false, ARCH_WORD};
    for (uint64_t address = function->address; address < site;) {
        struct data_effect effect = arch__data_effect(function, address);

        apply(&state, &effect);
        address = effect.next;
    }

    *places = (struct argument_places){0};
    for (int i = 0; i < REGISTER_ARGUMENTS; i++) {
        places->registers[i] = place_of(&state, i, needs->pointees >> i & 1);
        places->any |= places->registers[i] != 0;
        lost |= (uint32_t)(places->registers[i] == PLACE_LOST) << i;
    }
    if (state.stack_written) {
        places->stack = PLACE_LOST;
        places->any = true;
        lost |= UINT32_MAX << REGISTER_ARGUMENTS;
        state.used |= 1U << REGISTER_ARGUMENTS;
    }
    return !(lost & (needs->values | needs->pointees | (needs->all_in_use ? state.used : 0)));
}
