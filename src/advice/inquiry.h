/* One profile while the rules look at it. */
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
    struct waits *waits; /* NULL until a rule needs the trace */
    /* Of the rule that is running: */
    GPtrArray *drafts; /* struct draft */
    GPtrArray *notes;  /* char * */
    uint64_t listed;   /* the ranks and routines in `drafts` */
    struct rule *rule;
};

/* For a C function that a rule calls. It frees what was held for the one before. */
struct inquiry *inquiry__enter(lua_State *lua);

/* Owns `pointer` in place of such a function, which a Lua error may leave at any time. */
void *inquiry__hold(struct inquiry *inquiry, void *pointer, GDestroyNotify release);
void inquiry__release(struct inquiry *inquiry);
