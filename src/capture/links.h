/* Attaching and detaching, whichever back end the kernel has. */
#pragma once

#include "capture/kernel.h"

struct link;

/* One probe of a link. */
struct placement {
    uint64_t offset;
    uint32_t probe;
};

/* Attaches to the file that `fd` has open: for process `pid`, or for all if that is 0. A link with
 * `uretprobes` must be for all, since the kernel gives a return probe to any other process that
 * traps at a filtered link's sites. NULL means failure, with errno set. */
struct link *link__attach(struct kernel *kernel, int fd, const GArray *placements, int pid,
                          bool uretprobes);

/* Why link__attach failed with this errno. */
const char *link__explain(int cause);

/* The number that frames record. */
uint32_t link__number(const struct link *link);

/* Starts to detach and free it. The traps go within milliseconds, but the kernel then takes up to
 * 100 ms more, which links spend side by side in threads of their own. */
void link__detach(struct link *link);

/* Waits until every link__detach is complete. */
void links__wait(void);

bool links__are_closing(void);
