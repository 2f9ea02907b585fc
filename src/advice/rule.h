/* One rule: what its file says of it, and its run. */
#pragma once

#include "advice/inquiry.h"
#include "advice/rulebook_private.h"

struct rule {
    const struct rule_file *file;
    char *title, *description; /* NULL if the file turns the rule off */
    double order;
    bool needs_trace;
};

/* Each returns NULL, or else the failure, which the caller owns. */
char *rule__read(struct rule *rule, struct inquiry *inquiry);
char *rule__run(struct rule *rule, struct inquiry *inquiry);

void rule__clear(void *rule);
