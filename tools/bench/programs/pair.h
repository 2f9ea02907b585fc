/* The least that timing a call with uprobes can cost. */
#pragma once

/* Does nothing, and begins with an instruction that the kernel emulates. */
void empty_site(void);

/* Puts an empty BPF program on its entry and its return, until this process and its children end.
 */
void pair__attach(void);
