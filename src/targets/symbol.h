/* What compilers do to a function's name: suffixes of clones and pieces, and C++ mangling. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* libiberty's recursion limit refuses longer symbols too. */
#define SYMBOL_MAX_MANGLED 1024
#define SYMBOL_MAX_DEMANGLED 16384

/* The length of `symbol` without the suffix of a clone (foo.constprop.0), or 0 for a piece of a
 * function (foo.cold, foo.part.0), whose start is not the start of a call. */
size_t symbol__function_length(const char *symbol);

bool symbol__is_mangled(const char *symbol);

/* The name with its parameters but no return type, owned by the caller. NULL if the symbol is not
 * C++ or is past the limits. */
char *symbol__demangle(const char *symbol);

/* Points at "solve" in the mangled form of ns::solve(int), without demangling. It stops at the
 * first template, so a member of one gives its class. Sets *length to 0 if there is none. */
const char *symbol__identifier(const char *mangled, size_t *length);
