/* --job-dir: keeps the profile of each job and user, and has a thread save those that change. */
#pragma once

#include "monitor/vitals.h"

struct archive;

/* Makes the directory if it is missing. NULL means an error. */
struct archive *archive__open(const char *directory, GError **error);

/* It never waits for a file. `epoch_ns` is when the capture began, since the epoch. */
void archive__add(struct archive *archive, const struct snapshot *snapshot, uint64_t epoch_ns);

void archive__add_vitals(struct archive *archive, struct vitals *vitals);

/* Saves what is left, and frees it. `patience_ns` is as for worker__stop. */
bool archive__close(struct archive *archive, uint64_t patience_ns, GError **error);
