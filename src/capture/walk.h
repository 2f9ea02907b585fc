/* Walks a BPF hash map that others change meanwhile. From key to key, a deletion would send the
 * walk back to the start. */
#pragma once

#include <stddef.h>

/* It gets copies, and may delete the entry. */
typedef void entry_visitor(void *context, const void *key, const void *value);

void walk__map(int map, size_t key_size, size_t value_size, entry_visitor *visit, void *context);
