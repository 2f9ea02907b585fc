/* What /proc tells of a process. Any of it can fail because the process has just ended. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

/* What the kernel appends to the path of a file that is gone. */
#define PROC_DELETED " (deleted)"

/* A file that a process has mapped executable. */
struct code_mapping {
    uint64_t start, end, offset;
    uint64_t device, inode;
    char *path; /* as the process sees it; a name in brackets if it is no file */
};

/* Anonymous and shared memory that is executable can have a path too. */
bool proc__is_file(const struct code_mapping *mapping);

/* A path without PROC_DELETED. The caller owns it. */
char *proc__plain_path(const char *path);

/* Whether /proc shows our own pid namespace. */
bool proc__is_ours(void);

/* The inode number of our pid namespace. */
unsigned long proc__pid_namespace(void);

/* The number on a line of /proc/ID/status, such as "Tgid"; -1 if there is none. */
long long proc__status(int id, const char *field);

/* A thread through which the process's memory can be seen, which the main thread does not allow
 * once it has exited; 0 if the process has none. */
int proc__live_thread(int pid);

/* The pages of code that the kernel counts for the process; 0 if it is gone. */
uint64_t proc__code_pages(int tid);

/* The caller owns each result, and NULL means failure, with errno set. */
char *proc__comm(int pid);
char **proc__strings(int tid, const char *file); /* "environ" or "cmdline" */
GArray *proc__code_mappings(int tid);            /* struct code_mapping */

/* The pids (int) of all processes whose parent is in `parents` (pid keys) but that are not. */
GArray *proc__new_children(GHashTable *parents);

/* The ids (int) of all processes, and of the threads of one. The caller owns them. */
GArray *proc__all(void);
GArray *proc__threads(int pid);

/* The processor time that a process has used, and its peak resident memory. Each 0 if unknown. */
void proc__usage(int pid, uint64_t *user_ns, uint64_t *system_ns, uint64_t *peak_bytes);

/* In nanoseconds, and 0 if unknown: how long a process has lived, and how long a thread has waited
 * for a processor. */
uint64_t proc__age(int pid);
uint64_t proc__queued(int tid);

/* Whether two open files are one to the kernel, as when two overlay mounts share a lower layer. */
bool proc__share_pages(int fd, int other);

/* Opens the very file that is mapped, for reading, even if it was deleted or is in another mount
 * namespace. Returns a descriptor or a negative errno. */
int proc__open_mapped(int tid, const struct code_mapping *mapping);

bool proc__read_memory(int tid, uint64_t address, void *buffer, size_t size);

/* The stack pointer of a thread that is blocked in the kernel; 0 if it is running. */
uint64_t proc__blocked_stack_pointer(int tid);

/* Strings that each end in a 0, as in those files. The caller owns them. */
char **proc__split_strings(const char *text, size_t size);

/* Ours, as exec was given it. The caller owns it; NULL if it cannot be learnt. */
char **proc__first_environment(void);

/* Its supplementary groups (gid_t), which the caller owns; NULL if it has ended. */
GArray *proc__groups(int tid);
