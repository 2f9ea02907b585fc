/* The loader's side of reading calls' sizes. */
#pragma once

#include "capture/collect.h"

/* The number under which the BPF side knows the signature's recipe from now on. */
uint32_t sizes__recipe(struct kernel *kernel, const struct signature *signature);

/* Completes the entry probe `number` of a body, and gives the BPF side what that refers to. */
void sizes__publish(struct kernel *kernel, const struct target_routine *routine,
                    const struct body *body, uint32_t number, struct probe *probe);

/* The row's calls that count under no shape, and are known to add no flops. */
uint64_t sizes__shapeless_calls(const struct target_routine *routine, const struct row *row);

/* Adds an entry of the shapes map to the harvest's record, and its flops to `tally`. */
void sizes__take(const struct harvest *harvest, const struct target_routine *routine,
                 const struct shape_entry *entry, struct tally *tally);

/* Deletes the FFTW plans of programs that have ended. */
void sizes__sweep_plans(struct kernel *kernel);
