/* The instruction that takes a function's entry probe: a pure function of its code. */
#pragma once

#include "sites/arch.h"

enum entry_option {
    ENTRY_GO = 1,       /* the file holds Go code */
    ENTRY_EARLIEST = 2, /* code elsewhere may jump into the entry block, so do not move along it */
};

struct entry {
    struct instruction instruction;
    bool loops; /* the function may reach it again within one call */
};

/* False if no instruction can take the probe. */
bool entry__choose(const struct code *function, unsigned options, struct entry *entry);
