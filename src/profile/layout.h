/* The fields of everything in a profile. One table for each type of record serves saving, loading,
 * adding up and renumbering. */
#pragma once

#include "profile/profile.h"

#include <stddef.h>

/* With what each is read into and written from. */
enum record_type {
    RECORD_RUN,        /* struct run */
    RECORD_NOTE,       /* char * */
    RECORD_SLICE,      /* struct slice */
    RECORD_LIBRARY,    /* char * */
    RECORD_ROUTINE,    /* struct routine */
    RECORD_PLACE,      /* struct place */
    RECORD_REGION,     /* char * */
    RECORD_PROCESS,    /* struct process */
    RECORD_GAP,        /* struct gap */
    RECORD_TRACE_SITE, /* struct trace_site */
    RECORD_TRACE_LOSS, /* struct trace_loss */
    RECORD_TRACE,      /* char * */
    RECORD_THREAD,     /* struct thread */
    RECORD_TALLY,      /* struct tally; the types from here on are added up */
    RECORD_UNTIED,     /* struct library_time */
    RECORD_DETAILS,    /* plus an enum detail: the struct of that kind */
    RECORD_TYPES = RECORD_DETAILS + DETAIL_KINDS,
};

/* The lists of a profile that an index can point into. */
enum list {
    LIST_LIBRARIES,
    LIST_ROUTINES,
    LIST_PLACES,
    LIST_REGIONS,
    LISTS,
};

enum field_kind {
    FIELD_AMOUNT,   /* uint64_t */
    FIELD_SHORTEST, /* uint64_t; holds if the uint64_t at offset `detail` is not 0 */
    FIELD_LONGEST,  /* the same */
    FIELD_REAL,     /* double */
    FIELD_AMOUNTS,  /* uint64_t[detail] */
    FIELD_SIGNED,   /* int64_t */
    FIELD_ID,       /* int, `detail` or more */
    FIELD_COUNT,    /* uint32_t, 1 or more */
    FIELD_NUMBER,   /* uint32_t */
    FIELD_INDEX,    /* uint32_t, into the enum list `detail` */
    FIELD_OPTIONAL, /* the same, or PROFILE_NONE */
    FIELD_FLAG,     /* bool */
    FIELD_TEXT,     /* char *, or NULL */
    FIELD_LETTERS,  /* char[detail], padded with zeros */
    FIELD_CHOICE,   /* an enum, named by `choices` */
};

struct field {
    const char *name;
    size_t offset;
    const char *const *choices; /* ends with NULL */
    enum field_kind kind;
    int detail;
};

struct layout {
    const char *name;
    const struct field *fields; /* ends with one that has no name */
    uint64_t limit;             /* how many a file may hold */
    /* Of types that are added up. The key comes first and has no padding, and the rest are sums. */
    size_t size, key_size;
};

const struct layout *layout__of(enum record_type type);

/* Adds the sums of `part` to those of `sum`. */
void layout__add(enum record_type type, void *sum, const void *part);

/* Gives an index that is not PROFILE_NONE its new value; PROFILE_NONE if there is none. */
typedef uint32_t renumber_fn(void *context, enum list list, uint32_t index);

/* Replaces each index in `entry`. Returns the first field that is left without one that it needs,
 * or NULL. */
const struct field *layout__renumber(enum record_type type, void *entry, renumber_fn *renumber,
                                     void *context);
