/* The series of all jobs: a tree of programs, their libraries and their routines, of bounded size.
 */
#pragma once

#include "base/clock.h"
#include "monitor/columns.h"
#include "monitor/exposition.h"
#include "monitor/label_cache.h"
#include "profile/losses.h"

/* How long a row outlasts its job, or outside any job its last use. */
#define SERIES_KEEP_NS (300 * SECOND)

struct series;
struct row;

struct series *series__new(uint32_t limit);
void series__free(struct series *series);

/* Starts a round of changes, and sets the gauges to 0. */
void series__begin(struct series *series, uint64_t generation, uint64_t now_ns);

/* The row under `parent` with those labels, or with no parent that of the origin's program. It is
 * added if it is new, and counts as used. With no room for it, it is an overflow row. Rows belong
 * to `series`, and hold until series__expire. */
struct row *series__use(struct series *series, const struct origin *origin, struct row *parent,
                        const char *labels);

/* The same, but NULL if there is none, and it does not count as used. */
struct row *series__find(const struct series *series, const struct origin *origin,
                         const struct row *parent, const char *labels);

/* Counts the losses in each row's job as the time of a process that was not seen. */
void series__add_losses(struct series *series, const struct losses *losses);

/* Ends the round. */
void series__expire(struct series *series, const struct snapshot *snapshot);

/* The most series that the present rows can come to. */
uint32_t series__count(const struct series *series);
void series__write(const struct series *series, struct exposition *exposition);

/* Adds to each of its first `count` columns. */
void row__add(struct row *row, const double *amounts, unsigned count);

/* The same for every row under it. */
void row__add_to_children(const struct row *row, const double *amounts, unsigned count);
bool row__is_overflow(const struct row *row);
