/* Empty functions with known instructions, for calibration to probe. */
#pragma once

#include <stdbool.h>

/* What the kernel writes over the first byte of a probed instruction. */
#define BREAKPOINT_BYTE 0xcc

/* Their first instruction is emulated. The last one of specimen_returning is at specimen_return. */
void specimen_emulated(void);
void specimen_counted(void);
void specimen_returning(void);
extern const char specimen_return[];

/* The same, with the first arguments of dgemm_. */
typedef void sized_specimen(const char *transa, const char *transb, const int *m, const int *n,
                            const int *k);
sized_specimen specimen_sized, specimen_changing;

/* Its first instruction is single-stepped. */
void specimen_stepped(void);

/* Makes the system call that uretprobes use fatal for this process, as a strict seccomp filter
 * would. */
bool specimens__forbid_uretprobe_call(void);
