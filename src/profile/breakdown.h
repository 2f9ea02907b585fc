/* A whole profile's shapes and callers, routine by routine. */
#pragma once

#include "profile/calls.h"
#include "profile/shapes.h"

struct breakdown {
    GArray *shapes; /* as shapes__of_profile gives them */
    struct calls *calls;
    struct routine_parts *parts; /* for each of profile.routines */
    unsigned routines;
};

/* Each the longest first, and NULL if there are none. */
struct routine_parts {
    GList *shapes;  /* struct shape_summary */
    GList *callers; /* struct caller_summary */
    GList *callees; /* struct call_edge */
};

/* The caller owns the result, which must not outlive the summary. */
struct breakdown *breakdown__new(const struct summary *whole);
void breakdown__free(struct breakdown *breakdown);
