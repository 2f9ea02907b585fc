#pragma once

#include "advice/rulebook.h"
#include "advice/sandbox.h"

struct rule_file {
    char *name;
    struct script script;
    char *failure; /* why it has no text, or NULL */
};

struct rulebook {
    GPtrArray *files; /* struct rule_file */
    bool keeps_trivial;
};
