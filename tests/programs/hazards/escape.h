/* Ways for a callback to leave, or look through, the frames above it. */
#pragma once

/* Runs `call` 20 times, and prints what happened. Every other time, escape() then does what `way`
 * names: throw, longjmp, exit (of the thread), cancel, swap (of contexts) or backtrace. */
void run_rounds(const char *way, void (*call)());

void escape();
