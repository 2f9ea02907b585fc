/* The named targets, indexed so that a symbol is matched without a pass over them. */
#pragma once

#include "targets/hints.h"
#include "targets/selector.h"

#define NAMES_MAX 50000
/* Every pattern is tried on every symbol. */
#define NAMES_MAX_PATTERNS 256

struct names;

struct names *names__new(void);
void names__free(struct names *names);

/* A repeated name is dropped. */
bool names__add(struct names *names, const char *item, GError **error);

/* The name of the function's row, owned by the caller, or NULL if no name selects it. */
char *names__match(struct names *names, const char *path, const char *soname, const char *symbol);

/* Of struct selector, in the order given. `names` owns what these three return. */
const GPtrArray *names__selectors(const struct names *names);

/* What came closest among the symbols that were matched against. */
const struct hints *names__hints(const struct names *names);

/* A file that has the function, though the selector asks for it in another; or NULL. */
const char *names__other_file(const struct names *names, const struct selector *selector);
