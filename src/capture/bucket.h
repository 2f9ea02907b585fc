/* Routines of one file whose probes share a link. A link cannot be changed, so a bucket changes by
 * attaching a new link and then detaching the old one. */
#pragma once

#include "capture/catalog.h"
#include "capture/links.h"

enum returns {
    RETURNS_AUTO,
    RETURNS_URETPROBE,
    RETURNS_INSTRUCTION,
    RETURNS_NONE,
};

/* Indexed by enum returns, and ended by NULL. */
extern const char *const returns_names[];

/* A probe at a return address, for a routine of any file. */
struct landing {
    struct site site;
    struct target_routine *routine;
    uint32_t orphans_of; /* the link whose open calls it is to catch; 0 if it is there to stay */
};

struct attachment {
    int pid; /* 0: every process */
    struct link *link;
    unsigned version, probes;
};

struct bucket {
    struct file *file;
    GPtrArray *routines; /* struct target_routine */
    GArray *landings;    /* struct landing */
    GArray *attachments; /* struct attachment */
    unsigned version;    /* raised when what belongs in its links changes */
    bool urgent;         /* the job is paying for each moment that it waits */
    bool hot;            /* its routines are often called very many times */
    bool with_returns;   /* return instructions are probed even where a uretprobe could serve */
};

struct arming {
    struct kernel *kernel;
    enum returns returns;
    unsigned links, probes; /* now attached */
};

/* A file that much of the node runs is probed only in the processes that are added. */
struct bucket *bucket__new(struct file *file);
void bucket__free(struct bucket *bucket);

void bucket__add_process(struct bucket *bucket, int pid);
void bucket__remove_process(struct bucket *bucket, struct arming *arming, int pid);
bool bucket__covers(const struct bucket *bucket, int pid);

/* Finds the return instructions that its routines need, which is slow, until that time. Returns
 * whether it has them all. A routine without them is attached as if it needed none. */
bool bucket__prepare(struct bucket *bucket, const struct arming *arming, uint64_t until_ns);

/* Brings the links up to date, and appends those it replaces to `old`, still attached. Returns 0 or
 * a negative errno. */
int bucket__attach(struct bucket *bucket, struct arming *arming, GPtrArray *old);

void bucket__detach(struct bucket *bucket, struct arming *arming);

/* Whether it gets a uretprobe in a process that shows no hazard. */
bool routine__takes_uretprobe(const struct target_routine *routine, enum returns returns,
                              enum backend backend);

/* Tells the BPF programs the routine's present state. */
void routine__publish(const struct target_routine *routine, const struct arming *arming);
