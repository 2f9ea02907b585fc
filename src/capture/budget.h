/* Acts on the BPF programs' requests: sheds routines, arms them again, and stops altogether. */
#pragma once

#include "capture/sampler.h"
#include "capture/scope.h"

struct budget;

/* `rate` is the share of run time for probes; 0 for either means no limit. */
struct budget *budget__new(struct scope *scope, struct sampler *sampler, double rate,
                           uint64_t cost_limit_ns);
void budget__free(struct budget *budget);

/* Starts recording. Only then does the cost limit apply, so that even the smallest buys some calls.
 */
void budget__start(struct budget *budget);

void budget__on_event(struct budget *budget, const struct event *event);

/* Call after each batch of events. */
void budget__settle(struct budget *budget);

/* Call when no probe is pending: ends the gaps of what has been armed again. */
void budget__on_armed(struct budget *budget);

/* Call several times a second: starts and ends trials. */
void budget__tick(struct budget *budget);

/* Detaches everything until it is called again with false. */
void budget__suspend(struct budget *budget, bool suspended);

/* Takes note of a kill switch that has just been flipped, before the capture ends. */
void budget__finish(struct budget *budget);

/* Whether everything is detached. */
bool budget__is_stopped(const struct budget *budget);

void budget__add_health(const struct budget *budget, struct health *health);
