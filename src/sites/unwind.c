#include "sites/unwind.h"

#include "sites/binary_private.h"
#include "sites/frames.h"

#include <string.h>

enum {
    PAGE = 4096,
    CALL_ALIGNMENT = 16,
    LONGEST_SEARCH = 4096, /* bytes above the lowest place that a return address can have */
    /* A guessed return address must lead through SURE_LINKS more frames. Where the walk ends sooner
     * for a good reason, FEWEST_LINKS do. */
    SURE_LINKS = 16,
    FEWEST_LINKS = 2,
    STRICT_LINKS = 3,
};

/* An address of the process, in the file that is mapped there. */
struct place {
    struct binary *binary;
    uint64_t address;
    uint64_t bias; /* the process's address less the file's */
};

struct frame {
    uint64_t ip, sp, fp; /* fp is 0 once it is lost */
    struct place place;
    struct frame_rule rule;
};

struct walk {
    const struct address_space *space;
    const struct stack_copy *stack;
};

static bool locate(const struct address_space *space, uint64_t address, struct place *place)
{
    uint64_t offset;

    place->binary = space->locate(space->context, address, &offset);
    if (!place->binary || !image__code_address(&place->binary->image, offset, &place->address))
        return false;
    place->bias = address - place->address;
    return true;
}

static bool read_stack(const struct walk *walk, uint64_t address, uint64_t *word)
{
    const struct stack_copy *stack = walk->stack;

    if (stack->size < sizeof *word || address - stack->sp > stack->size - sizeof *word)
        return false;
    memcpy(word, stack->bytes + (address - stack->sp), sizeof *word);
    return true;
}

uint64_t unwind__callee(const struct address_space *space, uint64_t return_address)
{
    struct place place;
    struct call call;
    uint64_t callee;

    if (!locate(space, return_address, &place) ||
        !frames__call_before(place.binary, place.address, &call))
        return 0;
    if (call.target)
        return call.target + place.bias;
    if (!call.slot || !space->read(space->context, call.slot + place.bias, &callee, sizeof callee))
        return 0;
    return callee;
}

/* The lowest place that the frame's return address can have; 0 if the rule does not tell. */
static uint64_t lowest_slot(const struct walk *walk, const struct frame *frame)
{
    uint64_t cfa = 0;

    if (frame->rule.cfa == CFA_FROM_SP)
        cfa = frame->sp + frame->rule.cfa_offset;
    else if (frame->rule.cfa == CFA_FROM_FP && frame->fp)
        cfa = frame->fp + frame->rule.cfa_offset;
    else if (frame->rule.cfa == CFA_STORED_AT_FP)
        read_stack(walk, frame->fp + frame->rule.cfa_offset, &cfa);
    return cfa > frame->sp ? cfa - ARCH_WORD : 0;
}

static uint64_t fp_of_caller(const struct walk *walk, const struct frame *frame, uint64_t cfa)
{
    uint64_t place = (frame->rule.fp == FP_AT_FP ? frame->fp : cfa) + frame->rule.fp_offset;
    uint64_t fp = 0;

    /* Without a rule the register is worth a try, since the frames above are then checked. */
    if (frame->rule.cfa == CFA_UNKNOWN || frame->rule.fp == FP_KEPT)
        return frame->fp;
    /* Tables go on naming the place after an epilogue has popped it. */
    if (frame->rule.fp == FP_AT_CFA && place < frame->sp)
        return frame->fp;
    if (frame->rule.fp != FP_LOST)
        read_stack(walk, place, &fp);
    return fp;
}

/* Takes the word at `slot` as the frame's return address. False if it does not follow a call. */
static bool enter_caller(const struct walk *walk, const struct frame *frame, uint64_t slot,
                         struct frame *caller)
{
    struct call call;

    *caller = (struct frame){.sp = slot + ARCH_WORD};
    if (!read_stack(walk, slot, &caller->ip) || caller->ip < PAGE ||
        !locate(walk->space, caller->ip, &caller->place) ||
        !frames__call_before(caller->place.binary, caller->place.address, &call))
        return false;
    caller->fp = fp_of_caller(walk, frame, caller->sp);
    /* A call that never returns may be the last instruction of its function. */
    caller->rule = frames__rule(caller->place.binary, caller->place.address - 1);
    return true;
}

enum fit {
    FIT_NONE,
    FIT_POINTER,   /* it is not known where the call went */
    FIT_CALL,      /* it went to the function */
    FIT_TAIL_CALL, /* it went to another, which may have jumped on */
};

/* Whether the caller's call instruction can have led to the frame's function. */
static enum fit fit_of(const struct walk *walk, const struct frame *frame,
                       const struct frame *caller, struct place *callee)
{
    uint64_t address = unwind__callee(walk->space, caller->ip);
    uint64_t own = address - frame->place.bias;

    if (!address)
        return FIT_POINTER;
    if (own == frame->rule.function || (own >= frame->rule.low && own <= frame->place.address))
        return FIT_CALL;
    if (locate(walk->space, address, callee) &&
        frames__may_tail_call(callee->binary, callee->address))
        return FIT_TAIL_CALL;
    return FIT_NONE;
}

static bool is_trampoline(const struct walk *walk, uint64_t slot)
{
    uint64_t word;

    return read_stack(walk, slot, &word) && word && word == walk->stack->trampoline;
}

/* A stretch of the stack, up to but not at `high`. */
struct span {
    uint64_t low, high;
};

/* Whether the callee is a front, as MKL's libmkl_rt is, for the library that the frame is in. */
static bool dispatches(const struct place *callee, const struct frame *frame,
                       const struct binary *inner)
{
    const struct binary *back = frame->place.binary;

    return callee->binary->traits.numerical && back->traits.numerical && callee->binary != back &&
           callee->binary != inner && back != inner;
}

/* Earlier calls leave whole chains of return addresses behind. Such a chain ends in overwritten
 * words, or joins the live one at a call that went to another function. But the frame pointer leads
 * to a live frame from anywhere: if nothing confirms the first such step, `leap` is what it
 * skips. */
static bool chain_holds(const struct walk *walk, struct frame frame, const struct binary *inner,
                        struct span *leap)
{
    bool used_fp = false;

    for (int links = 0; links < SURE_LINKS; links++) {
        uint64_t slot = lowest_slot(walk, &frame);
        uint64_t word;
        struct frame caller;
        struct place callee;

        if (frame.rule.cfa == CFA_OUTERMOST)
            return true;
        if (frame.rule.slack || !read_stack(walk, slot, &word))
            return links >= FEWEST_LINKS;

        bool ends = is_trampoline(walk, slot);

        if (!ends && !enter_caller(walk, &frame, slot, &caller))
            return false;

        enum fit fit = ends ? FIT_POINTER : fit_of(walk, &frame, &caller, &callee);

        /* A tail call that may have gone straight to the inner frame proves nothing. */
        if (fit == FIT_NONE ||
            (fit == FIT_TAIL_CALL && !dispatches(&callee, &frame, inner) &&
             (links < STRICT_LINKS || callee.binary == inner || callee.binary->traits.numerical)))
            return false;
        if (frame.rule.cfa != CFA_FROM_SP && !used_fp && fit != FIT_CALL)
            *leap = (struct span){frame.sp, slot};
        used_fp |= frame.rule.cfa != CFA_FROM_SP;
        if (ends)
            break;
        frame = caller;
    }
    return true;
}

/* Whether the word at `slot` can be the frame's return address. `leap` is empty if that is sure. */
static bool may_be_slot(const struct walk *walk, const struct frame *frame, uint64_t slot,
                        struct span *leap)
{
    struct frame caller;
    struct place callee;

    *leap = (struct span){0, 0};
    if (is_trampoline(walk, slot))
        return true;
    if (!enter_caller(walk, frame, slot, &caller))
        return false;

    enum fit fit = fit_of(walk, frame, &caller, &callee);
    const struct binary *home = fit == FIT_TAIL_CALL ? callee.binary : caller.place.binary;

    /* Any callback or tail call would fit, but a kernel is reached that way only from its kin. */
    if (fit != FIT_CALL && home != frame->place.binary && !home->traits.numerical)
        return false;

    bool holds = fit != FIT_NONE && chain_holds(walk, caller, frame->place.binary, leap);

    if (fit == FIT_CALL || (fit == FIT_TAIL_CALL && callee.binary == frame->place.binary))
        *leap = (struct span){0, 0};
    return holds;
}

/* Returns the slot, from `low` to `high`, that holds the frame's return address, or 0. A doubtful
 * one stands only if the words that its chain skips hold no rival. */
static uint64_t search_slot(const struct walk *walk, const struct frame *frame, uint64_t low,
                            uint64_t high)
{
    /* The stack is aligned at every call, so only every other word can be a return address. */
    uint64_t first = low + (ARCH_WORD - low) % CALL_ALIGNMENT;
    uint64_t doubtful = 0;
    struct span skipped = {0, UINT64_MAX}, leap;

    for (uint64_t slot = first;
         slot - low <= MIN(high - low, LONGEST_SEARCH) && slot < skipped.high;
         slot += CALL_ALIGNMENT) {
        if (slot < skipped.low || !may_be_slot(walk, frame, slot, &leap))
            continue;
        if (!leap.high)
            return slot;
        doubtful = skipped.low ? 0 : slot;
        if (doubtful)
            skipped = leap;
    }
    return doubtful;
}

static uint64_t find_slot(const struct walk *walk, const struct frame *frame, bool innermost)
{
    uint64_t slot = lowest_slot(walk, frame);

    if (frame->rule.cfa == CFA_UNKNOWN && innermost)
        return search_slot(walk, frame, frame->sp, frame->sp + LONGEST_SEARCH);
    if (slot && frame->rule.slack)
        return search_slot(walk, frame, slot, slot + frame->rule.slack);
    return slot;
}

size_t unwind__stack(const struct address_space *space, const struct stack_copy *stack,
                     struct unwind_frame *frames, size_t most)
{
    struct walk walk = {space, stack};
    struct frame frame = {.ip = stack->ip, .sp = stack->sp, .fp = stack->fp};
    struct frame caller;

    frames[0] = (struct unwind_frame){.ip = frame.ip};
    if (!locate(space, frame.ip, &frame.place))
        return 1;
    frame.rule = frames__rule(frame.place.binary, frame.place.address);

    for (size_t count = 1;; count++) {
        uint64_t slot = find_slot(&walk, &frame, count == 1);

        frames[count - 1] = (struct unwind_frame){frame.ip, slot};
        if (!slot || count >= most || !enter_caller(&walk, &frame, slot, &caller))
            return count;
        frame = caller;
    }
}
