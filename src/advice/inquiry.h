/* One profile while the rules look at it, and how C code adds to what they see. */
#pragma once

#include "advice/advice.h"
#include "advice/claims.h"
#include "advice/sandbox.h"

struct inquiry {
    const struct summary *whole;
    struct advice *advice;
    struct claims *claims;
    struct limits limits; /* of each rule */
    struct views *views;
    GArray *held;
    bool has_partial_waits;
    /* Of the rule that is running: */
    GPtrArray *drafts; /* struct draft */
    GPtrArray *notes;  /* char * */
    uint64_t listed;   /* the ranks and routines in `drafts` */
    struct rule *rule;
};

/* Something that only some profiles have. A rule asks for it with `needs`. parts.c lists them. */
struct api_part {
    const char *name;
    /* Called once, outside any limit, if a rule needs the part. NULL means that the profile lacks
     * it, and such rules are skipped. It may add to inquiry->advice->notes, raise inquiry->limits,
     * and call claims__expect_waits. */
    void *(*prepare)(struct inquiry *inquiry);
    /* Adds fields to the table `profile`, which is on top of the stack. Mind sandbox.h. */
    void (*extend)(lua_State *lua, void *prepared);
    GDestroyNotify release;
};

/* Ends with NULL. */
extern const struct api_part *const api_parts[];

/* For a C function that a rule calls. It frees what was held for the one before. */
struct inquiry *inquiry__enter(lua_State *lua);

/* Owns `pointer` in place of such a function, which a Lua error may leave at any time. */
void *inquiry__hold(struct inquiry *inquiry, void *pointer, GDestroyNotify release);
void inquiry__release(struct inquiry *inquiry);
