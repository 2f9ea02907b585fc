/* Every option: its spellings, the commands that take it, and how its value is read. */
#pragma once

#include "cli/options.h"

/* With the type of the member that each fills. */
enum value_kind {
    VALUE_FLAG,     /* bool */
    VALUE_TEXT,     /* const char * */
    VALUE_TEXTS,    /* GPtrArray: one for each time that the option is given */
    VALUE_WORDS,    /* GPtrArray: a list, taken apart */
    VALUE_PIDS,     /* GArray of int */
    VALUE_NUMBER,   /* uint32_t, from `least` to `most` */
    VALUE_PERCENT,  /* double */
    VALUE_DURATION, /* double: seconds, above 0 */
    VALUE_PERIOD,   /* double: seconds, not too few to repeat */
    VALUE_CHOICE,   /* an int or an enum: the place among `choices` */
    VALUE_FORMAT,   /* const struct report_format * */
};

struct known_option {
    const char *name;
    bool has_value;
    char letter;  /* 0 if it has none */
    int commands; /* a set of 1 << enum command */
    enum value_kind kind;
    size_t offset; /* of its member of struct options */
    const char *const *choices;
    uint32_t least, most;
};

/* Ends with one that has no name. */
extern const struct known_option known_options[];

/* `value` must outlive `options`. */
bool known_option__apply(const struct known_option *option, char *value, struct options *options,
                         GError **error);

/* As number__seconds, but cut to what a count of nanoseconds can hold. */
bool known_options__seconds(const char *text, const char *origin, double *seconds, GError **error);
