/* How the clocks of a launch's nodes relate. No message arrives before it was sent, so the quickest
 * ones in each direction enclose the offset between two clocks, and over time their drift. */
#pragma once

#include "advice/world.h"

/* None is related to another until they are fitted. */
struct clocks *clocks__new(uint32_t count);
void clocks__free(struct clocks *clocks);

/* From what the world has matched so far. */
void clocks__fit(struct clocks *clocks, const struct world *world);

/* A time of one rank as another's clock would show it. Ranks are indices into world.ranks. */
int64_t clocks__convert(const struct world *world, uint32_t from, int64_t time_ns, uint32_t to);

/* How far that may be off: 0 on one node, and NEVER if nothing relates the two. */
int64_t clocks__doubt(const struct world *world, uint32_t one, uint32_t other);
