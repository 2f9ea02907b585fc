/* Builds a profile from the records of a file, and checks what each refers to. */
#pragma once

#include "profile/record.h"
#include "profile/scan.h"

/* Fills an empty profile, which stays the caller's and must outlive the result. If it `packs`, each
 * process is packed when the next begins or the assembly is freed. The caller owns the result. */
struct assembly *assembly__new(struct profile *profile, bool packs);
void assembly__free(struct assembly *assembly);

bool assembly__add(struct assembly *assembly, enum record_type type, const json_t *record,
                   GError **error);

/* The same for a tally or any later type, decoded already. It changes the entry's indices. */
bool assembly__add_sums(struct assembly *assembly, enum record_type type, union scanned *entry,
                        GError **error);
