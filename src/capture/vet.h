/* Looks at each process whose code has changed: whether uretprobes are safe in it, and whether its
 * probes have really arrived. */
#pragma once

#include "capture/scope.h"

/* A process needs two rounds, with the feed read in between: only then is it certain that the size
 * of its code, as measured in the first, covers no mapping that we have not seen. Call it when no
 * probe is pending. `grants` says whether uretprobes depend on it; `armed` that probes are on. */
void vet__round(struct scope *scope, bool grants, bool armed);

/* The process has waited at the gate since `since_ns`, and its probes are in place. */
void vet__held(struct scope *scope, int pid, uint64_t since_ns);

/* Prepares for a file that the command is expected to map. */
void vet__expect(struct scope *scope, struct file *file, bool grants);

/* Tell the BPF side, which can then vet a process by itself. A file's inode number is its own only
 * for as long as we hold it open. */
void vet__add_file(const struct kernel *kernel, const struct file *file);
void vet__remove_file(const struct kernel *kernel, const struct file *file);
