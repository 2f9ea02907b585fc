/* The processes that are profiled, followed from their start to their end. */
#pragma once

#include "capture/collect.h"
#include "capture/node.h"
#include "capture/outages.h"
#include "capture/probes.h"
#include "procs/mapwatch.h"

/* How far to look for what a process that has ended can no longer tell. */
#define MAX_ANCESTORS 16

struct scope {
    struct collector collector;
    GHashTable *processes;    /* pid -> struct tracked */
    GHashTable *changed;      /* those of them whose code has changed since it was last vetted */
    GHashTable *postponed;    /* and those whose vetting has been put off */
    uint64_t lost_records_ns; /* when records of mappings were last found to be lost */
    uint64_t lost_events_ns;  /* and the same for events */
    uint64_t unreadable_files;
    struct node *node; /* NULL unless the scope is a whole node */
    struct probes *probes;
    struct outages *outages;
    GPtrArray *shed_families; /* every struct family that has ever been shed */
};

struct scope *scope__new(const struct collector *collector, enum returns returns);
void scope__free(struct scope *scope);

/* NULL if it is not in the scope. */
struct tracked *scope__find(const struct scope *scope, int pid);

/* Adds a running process and its descendants. */
bool scope__add_tree(struct scope *scope, int pid, GError **error);

/* Adds a child of ours that is about to exec. */
void scope__add_command(struct scope *scope, int pid);

/* Adds every process of the node. */
bool scope__add_node(struct scope *scope, const struct node_scope *node, GError **error);

/* Brings a process's labels up to date, and on a whole node decides whether it is excluded. */
void scope__label(struct scope *scope, struct tracked *process);

/* While news comes in batches and nobody is excluded, /proc is left alone until a process is
 * vetted. Most have ended by then, and have sent what we need to know. */
bool scope__is_batching(const struct scope *scope);
void scope__label_soon(struct scope *scope, struct tracked *process);

/* Have the process vetted again, if it is in the scope. The first may be put off. */
void scope__recheck(struct scope *scope, int pid);
void scope__recheck_now(struct scope *scope, int pid);
void scope__recheck_postponed(struct scope *scope);

void scope__on_change(struct scope *scope, const struct change *change);

/* For forks, execs and the ends of threads and processes. */
void scope__on_event(struct scope *scope, const struct event *event);

/* Catches up from /proc and the maps, after news was lost. It takes a second call, for as long as
 * scope__has_doubts, to give up on a process whose exit was never reported. */
void scope__resynchronize(struct scope *scope);
bool scope__has_doubts(const struct scope *scope);

/* Ends every process's record. */
void scope__finish(struct scope *scope, uint64_t end_ns);
