/* Turns samples into time of routines that were not being timed, or else of their libraries. */
#pragma once

#include "capture/scope.h"

struct attributor;

struct attributor *attributor__new(struct scope *scope, GError **error);
void attributor__free(struct attributor *attributor);

/* Works through the samples that were taken until then. Later ones may be of processes and code
 * that the scope has yet to hear of. */
void attributor__drain(struct attributor *attributor, uint64_t until_ns);

/* How many have been taken so far. */
uint64_t attributor__samples(const struct attributor *attributor);

/* Call when routines go away. */
void attributor__forget(struct attributor *attributor);
