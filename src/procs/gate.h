/* The loader's side of the handshake that include/handshake.h describes. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct gate;

/* No process waits at the gate for longer than `longest_wait_ns` at a time. */
struct gate *gate__new(uint64_t longest_wait_ns, GError **error);

/* Lets everyone through, now and later. */
void gate__shut(struct gate *gate);
void gate__free(struct gate *gate);

/* Adds what makes a command's processes stop at the gate. Takes and returns ownership. */
char **gate__add_to_environment(const struct gate *gate, const char *hook, char **environment);

/* Shows processes that we are alive, or that they should not wait. Any thread may call it. */
void gate__beat(struct gate *gate, bool alive);

/* Readable when a process has arrived. */
int gate__fd(const struct gate *gate);

/* Takes in those that have arrived, and calls `arrived` for each. */
void gate__admit(struct gate *gate, void (*arrived)(void *context, int pid), void *context);

/* Whether there has lately been so much waiting that only what is essential should add to it. */
bool gate__is_overdue(const struct gate *gate);

/* Lets the admitted ones go on, and first calls `held` for each that is still waiting. */
void gate__release(struct gate *gate, void (*held)(void *context, int pid, uint64_t since_ns),
                   void *context);
