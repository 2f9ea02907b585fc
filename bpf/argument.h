/* The integer and pointer arguments of the call that is being entered. */
#pragma once

#include "threads.h"

static __always_inline __u64 read_word(__u64 address)
{
    __u64 word = 0;

    bpf_probe_read_user(&word, sizeof(word), (void *)address);
    return word;
}

/* Without branches, which would multiply the paths that the verifier has to follow. */
static __always_inline void find_moved_arguments(struct pt_regs *regs,
                                                 const struct argument_places *places,
                                                 struct call_arguments *arguments)
{
#pragma unroll
    for (int i = 0; i < SAVED_REGISTERS; i++)
        arguments->saved[i] = ((volatile __u64 *)regs)[i];
    arguments->lost = places->stack / PLACE_LOST << REGISTER_ARGUMENTS;
#pragma unroll
    for (int i = 0; i < REGISTER_ARGUMENTS; i++) {
        __u64 place = places->registers[i], is_pointee = place / PLACE_POINTEE & 1;
        __u64 is_moved = (place / PLACE_MOVED & 1) | is_pointee;

        barrier_var(is_moved);
        arguments->registers[i] +=
            is_moved * (arguments->saved[place & PLACE_REGISTER] - arguments->registers[i]);
        arguments->lost |= (place / PLACE_LOST | is_pointee) << i;
        arguments->pointees |= is_pointee << i;
    }
}

static __always_inline void save_arguments(struct pt_regs *regs, const struct probe *probe,
                                           struct thread_state *thread)
{
    struct call_arguments *arguments = &thread->arguments;
    __u64 registers[] = REGS_ARGUMENTS(regs);

    __builtin_memcpy(arguments->registers, registers, sizeof(registers));
    arguments->slot = REGS_SP(regs);
    arguments->lost = arguments->pointees = 0;
    if (probe->arguments.any)
        find_moved_arguments(regs, &probe->arguments, arguments);
}

/* Counted from 0, without floating-point arguments. False if it cannot be read. */
static __always_inline bool read_argument(const struct thread_state *thread, __u64 index,
                                          __u64 *value)
{
    const struct call_arguments *arguments = &thread->arguments;

    barrier_var(index);
    if (index < REGISTER_ARGUMENTS) {
        *value = arguments->registers[index];
        return !(arguments->lost >> index & 1);
    }
    return !(arguments->lost >> REGISTER_ARGUMENTS) &&
           !bpf_probe_read_user(value, sizeof(*value),
                                (__u64 *)arguments->slot + 1 + (index - REGISTER_ARGUMENTS));
}
