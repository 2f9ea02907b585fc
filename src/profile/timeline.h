/* Time by library over the run. Merged runs are lined up by the clock, and any stretch in which
 * none was going on is left out. */
#pragma once

#include "profile/profile.h"

struct timeline_row {
    uint32_t library;
    uint64_t total_ns;
    uint64_t *ns;    /* for each step: the time of all processes, so it may pass step_ns */
    bool *estimated; /* for each step: sampled, or shared out from a stretch that spans several */
};

struct timeline {
    uint64_t step_ns;
    unsigned steps;  /* 0 if the profile has no slices */
    GPtrArray *rows; /* struct timeline_row, the longest total first */
};

/* No step is shorter than the slices usually are. The caller owns the result. */
struct timeline *timeline__new(const struct profile *profile, unsigned most_steps);
void timeline__free(struct timeline *timeline);

/* For how long any run was going on. */
uint64_t timeline__length(const struct profile *profile);
