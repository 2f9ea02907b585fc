/* The records of a saved profile. */
#pragma once

#include "profile/layout.h"

#include <jansson.h>

#define STORE_FORMAT "peak-bpf-profile"
#define STORE_VERSION 1

#define STORE_MAX_TEXT (32 << 10) /* bytes; longer strings are cut when they are saved */
#define STORE_MAX_LINE (1 << 20)  /* room for a record's strings with every byte escaped */
#define STORE_MAX_BYTES ((uint64_t)2 << 30) /* decompressed */
#define STORE_MAX_RECORDS 16000000          /* of all types, unknown ones included */

const char *record__name(enum record_type type);

/* How many of that type a file may hold. */
uint64_t record__limit(enum record_type type);

/* The caller owns the result. */
json_t *record__header(const uint64_t counts[RECORD_TYPES]);

/* Appends the record as compact JSON, without a newline. */
void record__append(GString *line, enum record_type type, const void *entry);

/* Sets the fields that the record has, and other indices to PROFILE_NONE. The strings are the
 * entry's, also after a failure. */
bool record__decode(enum record_type type, const json_t *record, void *entry, GError **error);
