/* One named target: [LIBRARY!]NAME, where each part may be a glob. */
#pragma once

#include "base/error.h"
#include "targets/cxx.h"

struct selector {
    char *text;       /* as typed */
    const char *name; /* the part of `text` after the library */
    char *key;        /* `name`, normalized */
    char *pattern;    /* `key` for fnmatch, or NULL if it has no wildcard */
    char **libraries; /* patterns for a file, or NULL for any file */
    bool library_is_path;
    bool is_cxx; /* written with a scope, template, parameter list or operator */
    bool has_templates, has_parameters;
    bool found;
    struct selector *next; /* with the same key and another library */
};

/* The caller owns the result; NULL means an error. */
struct selector *selector__parse(const char *item, GError **error);
void selector__free(struct selector *selector);

bool selector__accepts_file(const struct selector *selector, const char *path, const char *soname);

/* These two are for selectors that have a pattern. */
bool selector__matches(const struct selector *selector, const char *text);
bool selector__matches_forms(const struct selector *selector, const struct cxx_forms *forms);
