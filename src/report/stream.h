/* Writes JSON as it goes. The report of a cluster has hundreds of millions of values, too many to
 * make a Jansson object of each. The output is ASCII, since a terminal obeys some control
 * characters that JSON lets through. */
#pragma once

#include "profile/work.h"

#include <jansson.h>
#include <stdio.h>

/* Starts as {.out = file}. */
struct stream {
    FILE *out;
    unsigned depth;
    bool needs_comma;
};

/* Each writes one member, or with a `key` of NULL one element. Keys are written as they are. */

/* `bracket` is that of an object or an array. */
void stream__open(struct stream *stream, const char *key, char bracket);
void stream__close(struct stream *stream, char bracket);

void stream__null(struct stream *stream, const char *key);
void stream__flag(struct stream *stream, const char *key, bool flag);
void stream__count(struct stream *stream, const char *key, uint64_t count);
void stream__seconds(struct stream *stream, const char *key, uint64_t ns);

/* These write null unless the value is known, finite and not NULL. */
void stream__real(struct stream *stream, const char *key, double number);
void stream__count_if(struct stream *stream, const char *key, uint64_t count, bool known);
void stream__seconds_if(struct stream *stream, const char *key, uint64_t ns, bool known);
void stream__real_if(struct stream *stream, const char *key, double number, bool known);
void stream__text(struct stream *stream, const char *key, const char *text);

/* An array of the char * in `texts`. */
void stream__texts(struct stream *stream, const char *key, const GPtrArray *texts);

/* An array with an object for each element, or null if there is no list. */
typedef void members_fn(struct stream *stream, const void *element);
void stream__list(struct stream *stream, const char *key, const GPtrArray *list, members_fn *write);
void stream__array(struct stream *stream, const char *key, const GArray *array, members_fn *write);

/* Takes over `value`. */
void stream__value(struct stream *stream, const char *key, json_t *value);

/* NAME_s, NAME_quality and NAME_error_s. */
void stream__figure(struct stream *stream, const char *name, struct figure figure);

/* NAME and NAME_quality. */
void stream__measure(struct stream *stream, const char *name, struct measure measure);

/* The measures `flops` and `gflops_per_s`. */
void stream__work(struct stream *stream, struct work work);
