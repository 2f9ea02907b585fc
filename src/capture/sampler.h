/* The CPU clock that drives sampling, and its rate. */
#pragma once

#include "capture/kernel.h"

struct sampler;

/* Sampling will cost a busy thread at most `share` of its time. NULL means an error. */
struct sampler *sampler__new(struct kernel *kernel, double share, GError **error);
void sampler__free(struct sampler *sampler);

void sampler__run(struct sampler *sampler, bool running);

/* Sets the rate from the number of samples so far, so that many busy cores, or a long
 * run, cost the loader no more than a few do. */
void sampler__adapt(struct sampler *sampler, uint64_t samples);

uint64_t sampler__longest_period_ns(const struct sampler *sampler);

/* Samples the calling thread until the descriptor is closed; negative on failure. */
int sampler__open_on_self(const struct kernel *kernel, uint64_t period_ns);

/* While there is nothing to sample, the processors are not interrupted. */
void sampler__idle(struct sampler *sampler, bool idle);
