#include "sites/depth.h"

enum {
    LARGEST_FUNCTION = 512 << 10,
    LARGEST_FRAME = 16 << 20,
};

/* How far the stack pointer is below the return address: `least`, plus up to `slack`. */
struct depth {
    int32_t least, slack;
};

struct state {
    struct depth depth;
    struct depth copied; /* what register `copy`, if not 0, remembers */
    int64_t copy;
    enum fp_kind fp;
    int32_t fp_offset;
};

struct path {
    uint64_t address;
    guint state;
};

struct survey {
    const struct code *code;
    GArray *states;  /* struct state; the first stands for code that was not reached */
    guint *state_at; /* for each byte, the state before its instruction */
    GArray *paths;
};

static const struct state *state_of(const struct survey *survey, guint index)
{
    return &g_array_index(survey->states, struct state, index);
}

static bool same_depth(struct depth a, struct depth b)
{
    return a.least == b.least && a.slack == b.slack;
}

/* False if the stack pointer is lost from here on. */
static bool move_stack(struct state *state, struct stack_effect effect)
{
    if (effect.amount < -LARGEST_FRAME || effect.amount > LARGEST_FRAME)
        return false;
    switch (effect.change) {
    case STACK_KEPT:
        return true;
    case STACK_GROWN:
        state->depth.least += (int32_t)effect.amount;
        return state->depth.least >= 0 && state->depth.least <= LARGEST_FRAME;
    case STACK_ALIGNED:
        state->depth.slack += MAX((int32_t)effect.amount - ARCH_WORD, 0);
        return state->depth.slack <= LARGEST_FRAME;
    case STACK_COPIED:
        if (!state->copy) {
            state->copy = effect.amount;
            state->copied = state->depth;
        }
        return true;
    case STACK_LOADED:
        state->depth = state->copied;
        return state->copy == effect.amount;
    default:
        return false;
    }
}

/* Returns the state after an instruction, or 0 if it is not known. */
static guint state_after(struct survey *survey, guint index, uint64_t address)
{
    struct stack_effect effect = arch__stack_effect(survey->code, address);
    struct state state = *state_of(survey, index);
    bool changes_fp = state.fp == FP_KEPT && (effect.stores_fp || effect.writes_fp);

    if (effect.change == STACK_KEPT && !changes_fp)
        return index;
    if (!move_stack(&state, effect))
        return 0;
    if (changes_fp) {
        state.fp = effect.stores_fp && state.depth.slack == 0 ? FP_AT_CFA : FP_LOST;
        state.fp_offset = (int32_t)(effect.fp_place - state.depth.least - ARCH_WORD);
    }
    g_array_append_val(survey->states, state);
    return survey->states->len - 1;
}

/* False if the code contradicts what was worked out. */
static bool follow(struct survey *survey, struct path path)
{
    struct instruction instruction;

    for (; path.state && code__holds(survey->code, path.address); path.address = instruction.next) {
        guint *known = &survey->state_at[path.address - survey->code->address];
        struct depth depth = state_of(survey, path.state)->depth;

        if (*known)
            return same_depth(state_of(survey, *known)->depth, depth);
        if (!arch__decode(survey->code, path.address, &instruction))
            return true;
        for (uint64_t i = 0; i < instruction.next - path.address; i++)
            known[i] = path.state;

        struct path branch = {instruction.target, path.state};

        if (instruction.step == STEP_RETURN)
            return same_depth(depth, (struct depth){0, 0});
        if (instruction.step == STEP_BRANCH || instruction.step == STEP_JUMP)
            g_array_append_val(survey->paths, branch);
        if (instruction.step == STEP_JUMP || instruction.step == STEP_TRAP)
            return true;
        if (instruction.step == STEP_NEXT)
            path.state = state_after(survey, path.state, path.address);
    }
    return true;
}

static struct frame_rule rule_at(const struct survey *survey, uint64_t address)
{
    const struct code *code = survey->code;
    size_t low = address - code->address, high = low;
    guint index = survey->state_at[low];
    const struct state *state = state_of(survey, index);

    while (low > 0 && survey->state_at[low - 1] == index)
        low--;
    while (high < code->size && survey->state_at[high] == index)
        high++;
    return (struct frame_rule){
        .low = code->address + low,
        .high = code->address + high,
        .function = code->address,
        .cfa = index ? CFA_FROM_SP : CFA_UNKNOWN,
        .cfa_offset = state->depth.least + ARCH_WORD,
        .slack = state->depth.slack,
        .fp = state->fp,
        .fp_offset = state->fp_offset,
    };
}

/* Padding between blocks would split one rule into many, each of which costs a survey. */
static void cover_padding(struct survey *survey)
{
    struct instruction instruction;

    for (size_t i = 1; i < survey->code->size; i++) {
        if (survey->state_at[i] || !survey->state_at[i - 1] ||
            !arch__decode(survey->code, survey->code->address + i, &instruction) ||
            !instruction.padding)
            continue;
        for (size_t j = i; j < instruction.next - survey->code->address; j++)
            survey->state_at[j] = survey->state_at[i - 1];
    }
}

struct frame_rule depth__rule(const struct code *function, uint64_t address)
{
    struct frame_rule unknown = {
        .low = function->address,
        .high = function->address + function->size,
        .function = function->address,
    };

    if (function->size > LARGEST_FUNCTION)
        return unknown;

    g_autoptr(GArray) states = g_array_new(FALSE, TRUE, sizeof(struct state));
    g_autoptr(GArray) paths = g_array_new(FALSE, FALSE, sizeof(struct path));
    struct survey survey = {function, states, g_new0(guint, function->size), paths};
    struct path entry = {function->address, 1};
    bool consistent = true;

    g_array_set_size(states, 2);
    g_array_append_val(paths, entry);
    for (guint i = 0; consistent && i < paths->len; i++)
        consistent = follow(&survey, g_array_index(paths, struct path, i));
    cover_padding(&survey);

    struct frame_rule rule = consistent ? rule_at(&survey, address) : unknown;

    g_free(survey.state_at);
    return rule;
}
