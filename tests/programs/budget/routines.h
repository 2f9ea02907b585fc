/* Routines that can be called in a tiny or a long form, with the program's own account of them. */
#pragma once

#include <stdbool.h>

struct routine;

/* Exits if there is none of that name. */
struct routine *routine__find(const char *name);

void routine__call_tiny(struct routine *routine);
void routine__call_long(struct routine *routine);

/* A long call, in the middle of which its thread runs `pause`. */
void routine__call_paused(struct routine *routine, void (*pause)(void));

/* Whether its code in this process differs from that in its file. */
bool routine__is_probed(const struct routine *routine);

/* Prints a JSON member for each routine: its calls, and the count and time of the long ones. */
void routines__print(void);
