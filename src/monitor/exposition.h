/* A page of metrics in Prometheus's text format.
 *
 * rate() and increase() do not count a series' first value. So a page knows in which generation
 * each of its counters appeared, and can show a reader 0 for those that it has not met yet. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define EVERY_GENERATION UINT64_MAX

struct exposition;

/* Generations count up from 1. */
struct exposition *exposition__new(uint64_t generation);

/* The type follows from the name: _total is a counter, and anything else a gauge, unless given. */
void exposition__family(struct exposition *exposition, const char *name, const char *type,
                        const char *help);

/* `labels` is empty, or what exposition__label made, joined by commas. `born` is the generation in
 * which a counter first appeared, or 0 for a value that every reader is to see. */
void exposition__sample(struct exposition *exposition, const char *name, const char *labels,
                        double value, uint64_t born);

/* Frees it, and returns the page: bytes that can go to another process. The caller owns them. */
GBytes *exposition__finish(struct exposition *exposition, uint64_t fresh_until_ns);

uint64_t exposition__generation(GBytes *page);
uint64_t exposition__fresh_until(GBytes *page);

/* The page's text for a reader who last saw generation `seen`. The caller owns it. */
GBytes *exposition__text(GBytes *page, uint64_t seen);

/* name="value", for any text; NULL stands for none. The caller owns the result. */
char *exposition__label(const char *name, const char *value);
