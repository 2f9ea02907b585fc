/* The integer and pointer arguments of the call that is being entered. */
#pragma once

#include "threads.h"

static __always_inline __u64 read_word(__u64 address)
{
    __u64 word = 0;

    bpf_probe_read_user(&word, sizeof(word), (void *)address);
    return word;
}

static __always_inline void save_arguments(struct pt_regs *regs, struct thread_state *thread)
{
    thread->arguments = (struct call_arguments){REGS_ARGUMENTS(regs), REGS_SP(regs), 0};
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
    return !bpf_probe_read_user(value, sizeof(*value),
                                (__u64 *)arguments->slot + 1 + (index - REGISTER_ARGUMENTS));
}
