/* Where a thread's calls came from, and at what sizes. */
#pragma once

#include "capture/collect.h"

struct callers *callers__new(struct collector *collector);
void callers__free(struct callers *callers);

/* Takes what the row holds of them. `part` is about to be added to the routine's tally. */
void callers__take_row(const struct harvest *harvest, struct target_routine *routine,
                       const struct row *row, struct tally *part);

/* Adds the time of a call that is still open, alone in its row, to the place that it came from. */
void callers__take_open_call(const struct harvest *harvest, const struct target_routine *routine,
                             const struct row *row);

/* Takes the rest, after the thread's rows. */
void callers__collect_thread(const struct harvest *harvest);

/* The index of a return address in the profile's places; PROFILE_NONE for 0. */
uint32_t callers__place(struct collector *collector, const struct tracked *process,
                        uint64_t address);

/* Adds a sample's time to the place from which an untimed call was made, inside `parent` unless
 * that is NULL. The address is 0 if it is not known. */
void callers__add_sample(struct collector *collector, struct tracked *process,
                         const struct target_routine *routine, const struct target_routine *parent,
                         uint64_t return_address, uint64_t weight_ns);

/* Fills in the function, source and line of the profile's places. With `may_wait` false, as in a
 * snapshot, it returns at once, and places that are not resolved yet are at a later call. */
void callers__resolve(struct callers *callers, struct profile *profile, bool may_wait);

/* Lets lookups start and end without waiting, so that a later snapshot has their results. */
void callers__look_ahead(struct callers *callers);
