/* What capture.c, which puts the parts together, shares with loop.c, which runs them. */
#pragma once

#include "capture/attribute.h"
#include "capture/budget.h"
#include "capture/capture.h"
#include "capture/feed.h"
#include "capture/live.h"
#include "capture/slicer.h"
#include "capture/tracer.h"
#include "procs/priority.h"

struct capture {
    struct capture_options options;
    struct profile *profile;
    struct run *run;
    struct kernel *kernel;
    struct catalog *catalog;
    struct scope *scope;
    struct feed *feed;
    struct sampler *sampler;
    struct attributor *attributor;
    struct budget *budget;
    struct live *live;
    struct tracer *tracer;
    struct slicer *slicer; /* NULL once snapshots are taken */
    struct priority priority;
    int epoll, lease_breaks;
    uint64_t delay_ns, next_tick_ns, ticks;
    uint64_t noticed_losses, mended_losses; /* of events */
    uint64_t keep_files_ns;                 /* 0: for as long as there is room */
    bool warned;
};

/* Whether uretprobes go only to processes that were found safe. */
static inline bool needs_grants(const struct capture *capture)
{
    return capture->kernel->backend == BACKEND_SESSION && capture->options.returns == RETURNS_AUTO;
}

/* Hands out the news so far. Returns whether there is more to read. */
bool capture__read_feed(struct capture *capture);
