/* Reports each executable mapping and each change of a process's name on the node, from perf's
 * side-band records. */
#pragma once

#include "procs/proc.h"

enum change_kind {
    CHANGE_MAPPED,
    CHANGE_RENAMED,
    CHANGE_EXEC,        /* comes before the new program's mappings */
    CHANGE_MOVED,       /* to another cgroup; perf does not report these */
    CHANGE_ENVIRONMENT, /* nor these: a piece of what the latest exec was given */
    CHANGE_LOST,        /* the kernel may have dropped records; its time is 0 */
};

struct change {
    uint64_t time_ns;
    enum change_kind kind;
    int pid, tid;
    struct code_mapping mapping;
    char *text;         /* the new name, the cgroup or the piece */
    unsigned hierarchy; /* of that cgroup */
    struct {
        uint32_t offset, size, total;
    } piece;
};

struct mapwatch;

struct mapwatch *mapwatch__new(GError **error);
void mapwatch__free(struct mapwatch *watch);

/* Readable when there are changes. */
int mapwatch__fd(const struct mapwatch *watch);

/* Readable when there are so many that they must be read soon. */
int mapwatch__filling_fd(const struct mapwatch *watch);

/* Appends the changes so far, in no particular order. The caller frees each one's path and text. */
void mapwatch__read(struct mapwatch *watch, GArray *changes);
