/* A finding as a rule reported it. */
#pragma once

#include "advice/advice.h"

struct draft {
    struct finding *finding;
    uint32_t claim;   /* its number; 0 for none */
    GArray *routines; /* uint32_t: indices into profile.routines */
};

struct draft *draft__new(void);
void draft__free(void *draft);
void finding__free(void *finding);
void finding__add_site(struct finding *finding, const char *routine, const char *where,
                       const struct place *place);

/* A copy of a rule's text, or of the start of a very long one, which the caller owns. NULL for
 * NULL. */
char *draft__text(const char *text);
