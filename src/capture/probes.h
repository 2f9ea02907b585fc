/* Keeps the probes in the kernel in step with what is wanted. Requests only queue work, so that the
 * caller can attend to the budget between its steps. */
#pragma once

#include "capture/bucket.h"
#include "profile/snapshot.h"

struct probes;

/* The file that process `pid` has mapped at `address`, and the offset there; NULL if unknown. */
typedef struct file *locate_function(void *context, int pid, uint64_t address, uint64_t *offset);

struct probes *probes__new(struct kernel *kernel, struct catalog *catalog, enum returns returns,
                           struct run *run, locate_function *locate, void *context);

/* Detaches everything, and waits until it is gone. */
void probes__free(struct probes *probes);

/* `pid` matters only for a file that is probed process by process. */
void probes__want(struct probes *probes, struct file *file, int pid);
void probes__want_returns(struct probes *probes, struct file *file);
void probes__want_landing(struct probes *probes, struct target_routine *routine, int pid,
                          uint64_t address);
void probes__forget_process(struct probes *probes, int pid);
bool probes__cover(const struct probes *probes, const struct file *file, int pid);

/* Each follows a change in the family: to shed and muted, to no longer shed, or any other. */
void probes__shed(struct probes *probes, struct family *family);
void probes__rearm(struct probes *probes, struct family *family);
void probes__publish(struct probes *probes, const struct family *family);

/* Pausing detaches everything and holds the queue; going on attaches it all again. */
void probes__pause(struct probes *probes, bool paused);

/* After a pause, waits until all is detached, and then holds nothing that anyone could wait for. */
void probes__let_go(struct probes *probes);

/* Whether no file is probed. */
bool probes__are_idle(const struct probes *probes);

bool probes__pending(const struct probes *probes);
/* Whether some calls would go uncounted, not merely untimed, until the queue is worked off. */
bool probes__entries_pending(const struct probes *probes);
void probes__step(struct probes *probes);

/* Gives up the files that are being overwritten, before their writer may go on. */
void probes__check_files(struct probes *probes);

/* Lets those writers go on, if the probes are gone. Call it several times a second. */
void probes__release_writers(struct probes *probes);

/* Removes the probes of the files that no process has used for that long. */
void probes__retire_idle(struct probes *probes, uint64_t idle_ns);

/* Removes the probes that caught calls of replaced links, once those calls are over. */
void probes__tidy(struct probes *probes);

/* Adds what the probes now in place cost each process that maps them. */
void probes__add_fixed_costs(const struct probes *probes, struct fixed_costs *costs);

void probes__add_health(const struct probes *probes, struct health *health);
