/* The handler that BLAS and LAPACK call on a bad argument, which any file may override. */
#pragma once

#include "sites/symbols.h"

/* Whether a symbol is one of the handler's spellings. */
bool xerbla__is_handler(const char *name);

/* Whether the handler's code shows that it sets a Python exception and then returns, as those of
 * NumPy and SciPy do. */
bool xerbla__only_sets_python_error(const struct image *image, const struct symbol *handler);

/* Whether the handler itself calls or jumps to one of `functions` (uint64_t addresses). */
bool xerbla__calls(const struct image *image, const struct symbol *handler, GArray *functions);
