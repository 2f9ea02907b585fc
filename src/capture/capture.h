/* The capture engine: from targets and a scope to a profile. It runs in its caller's event loop. */
#pragma once

#include "capture/bucket.h"
#include "capture/node.h"
#include "procs/gate.h"
#include "profile/snapshot.h"

struct capture;

struct capture_options {
    struct targets *targets; /* must outlive the capture */
    enum returns returns;
    enum backend backend;
    double overhead_percent; /* 0: no limit */
    double cost_limit_s;     /* 0: no limit */
    uint32_t table_rows;
    uint32_t trace_mib; /* the most that the trace may take; 0 for no trace */
    bool whole_node;    /* capture__add_node will follow */
    struct gate *gate;  /* NULL if no process is held; else it must outlive the capture */
};

/* Loads the BPF programs and calibrates. It blocks SIGIO and takes real-time priority until the
 * capture ends, so fork any command first. NULL means an error. */
struct capture *capture__new(const struct capture_options *options, GError **error);

/* Detaches and frees it without a profile. */
void capture__free(struct capture *capture);

/* Before the start: a running process with its descendants, or a child that is about to exec. */
bool capture__add_process(struct capture *capture, int pid, GError **error);
void capture__add_command(struct capture *capture, int pid);

/* Or in place of those: every process of the node, now and later. */
bool capture__add_node(struct capture *capture, const struct node_scope *node, GError **error);

/* Probes a file ahead of its use; with `only_static`, only if no hook could hold it. Takes `fd`. */
void capture__expect(struct capture *capture, int fd, const char *path, bool only_static);

/* Places the probes for what is known so far, and starts to record. */
void capture__start(struct capture *capture);

/* Call capture__work when the descriptor is readable or the time that it returned (ms) is up. */
int capture__fd(const struct capture *capture);
int capture__work(struct capture *capture);

/* Detaches everything, until it is called again with false. */
void capture__suspend(struct capture *capture, bool suspended);

unsigned capture__processes(const struct capture *capture);

/* The targeted routines that have been found so far. */
unsigned capture__routines(const struct capture *capture);

/* Time by which the caller has delayed the command's start. */
void capture__add_delay(struct capture *capture, uint64_t ns);

/* For the caller to add its subject and notes to. */
struct run *capture__run(const struct capture *capture);

/* For a view that goes on while the capture does. The caller owns the result. The processes that
 * have ended leave the capture with it, as do the notes, so capture__finish lacks them too. */
struct snapshot *capture__snapshot(struct capture *capture);

/* Detaches and frees it. The caller owns the profile; `routines` is capture__routines at the end.
 */
struct profile *capture__finish(struct capture *capture, unsigned *routines);
