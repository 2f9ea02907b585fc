/* A scope that is a whole node, or one cgroup of it: who is in it, and who is left alone. */
#pragma once

#include "capture/kernel.h"
#include "capture/tracked.h"

struct node_scope {
    const char *cgroup;    /* a cgroup v2 directory; NULL for the whole node */
    char **excluded_users; /* names or numbers; NULL for none, like `excluded_jobs` */
    char **excluded_jobs;
    uint64_t keep_files_ns; /* how long a library stays probed after its last use */
};

struct node;

/* From now on the BPF programs admit the node's new processes. NULL means an error. */
struct node *node__new(struct kernel *kernel, const struct node_scope *scope, GError **error);
void node__free(struct node *node);

/* Reads the process's cgroups into `membership`, and tells whether it is in the scope. */
bool node__locate(const struct node *node, int pid, struct membership *membership);

/* Excludes a process that maps a file with targets, or else has it sampled, by the labels in its
 * record. */
void node__judge(const struct node *node, struct tracked *process);
