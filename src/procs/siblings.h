/* The other copies of peak-bpf that one launcher started, one for each rank or node, and how each
 * comes by a file of its own. */
#pragma once

#include "base/error.h"

struct siblings {
    int rank;        /* ours, as the launcher numbers what it starts; -1 if none started us */
    bool several;    /* there are others, or may be */
    bool share_node; /* some may be on our node */
    bool by_srun;    /* directly, so that all have the same step id */
};

struct siblings siblings__find(char **environment);

/* Expands %r, %h, %j, %s, %p and %%. Where siblings would still get the same name, our rank goes in
 * before the extension. With `as_glob`, * stands for what differs between siblings. The caller
 * owns the result; NULL means an error. */
char *siblings__file_name(const struct siblings *siblings, const char *pattern, char **environment,
                          bool as_glob, GError **error);
