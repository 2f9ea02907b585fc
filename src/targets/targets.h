/* What the user asked to profile: groups, names, globs and library!symbol selectors. */
#pragma once

#include "base/error.h"
#include "targets/groups.h"

struct targets;

struct targets *targets__new(void);
void targets__free(struct targets *targets);

/* `origin` is the option or variable that gave the list, for messages. */
bool targets__add_names(struct targets *targets, const char *list, const char *origin,
                        GError **error);
bool targets__add_groups(struct targets *targets, const char *list, const char *origin,
                         GError **error);
bool targets__add_file(struct targets *targets, const char *path, const char *origin,
                       GError **error);
void targets__add_default_groups(struct targets *targets);

/* Whether the MPI group, or any of its routines, is among the targets. */
bool targets__may_select_mpi(const struct targets *targets);

bool targets__is_empty(const struct targets *targets);

/* One line for the head of a report, owned by the caller. */
char *targets__describe(const struct targets *targets);

/* Every name and pattern once, groups expanded. The caller owns the array and its strings. */
GPtrArray *targets__expand(const struct targets *targets);

struct target_match {
    char *name; /* as the user or the group spells it; the caller frees it */
    bool named; /* selected by name or pattern, not only through a group */
};

/* Tells whether a function that `path` defines is a target. It remembers which named targets were
 * found, and the near misses of the others. `soname` may be NULL. */
bool targets__match(struct targets *targets, const char *path, const char *soname,
                    const char *symbol, struct target_match *match);

/* Whether anything was selected by name or pattern. Groups alone need no debug files. */
bool targets__has_names(const struct targets *targets);

/* One warning for each named target that never matched, with the likely spelling.
 * The caller owns the array and its strings. */
GPtrArray *targets__missing(const struct targets *targets);
