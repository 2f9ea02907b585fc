/* --textfile: a thread writes the latest page where node_exporter reads it. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct textfile;

/* NULL means an error. */
struct textfile *textfile__open(const char *path, GError **error);

/* It never waits for the file. `page` stays the caller's. */
void textfile__publish(struct textfile *textfile, GBytes *page);

uint64_t textfile__failures(const struct textfile *textfile);

/* Writes the last page again with all its values, and frees it. `patience_ns` is as for
 * worker__stop. */
bool textfile__close(struct textfile *textfile, uint64_t patience_ns, GError **error);
