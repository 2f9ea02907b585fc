#pragma once

#include <stddef.h>

/* Starts `count` threads or processes together, as `kind` says, and waits for them. Each fills in
 * a result of `size` bytes. Returns the array of results, which lasts until the program ends. */
void *workers__run(const char *kind, int count, void (*work)(int index, void *result), size_t size);
