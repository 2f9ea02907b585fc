/* The catalog's routines: their families, and the numbers of their probes. */
#pragma once

#include "capture/catalog.h"

struct numbering;

struct numbering *numbering__new(void);
void numbering__free(struct numbering *numbering);

/* Makes routines of the file's plans, with a note in `run` for each that cannot be probed. False,
 * with none made, if there are no numbers for them all. */
bool numbering__add_file(struct numbering *numbering, struct file *file, struct run *run);

/* Frees the routines of a file that has some. */
void numbering__drop_file(struct numbering *numbering, const struct file *file);

/* NULL if there is none. */
struct target_routine *numbering__routine(const struct numbering *numbering, uint32_t number);

/* In the order of their numbers; owned by the numbering. */
const GPtrArray *numbering__routines(const struct numbering *numbering);
