/* The branches of a family. */
#include "capture/catalog.h"

/* A branch that has lost all its files serves again, so that their number stays bounded. */
static struct family *empty_branch(struct family *first)
{
    struct family *branch = first->next;

    while (branch && (branch->routines->len || branch->muted || branch->on_trial))
        branch = branch->next;
    if (!branch) {
        branch = g_new(struct family, 1);
        *branch = (struct family){.number = first->number,
                                  .routines = g_ptr_array_new(),
                                  .first = first,
                                  .next = first->next};
        first->next = branch;
    }
    return branch;
}

struct family *family__narrow(struct family *family, GHashTable *files)
{
    GPtrArray *routines = family->routines;
    unsigned inside = 0;

    for (unsigned i = 0; i < routines->len; i++)
        inside += g_hash_table_contains(files, ((struct target_routine *)routines->pdata[i])->file);
    /* The first stays behind in any case, for the files that come later. */
    if (!inside || family->muted || (inside == routines->len && family != family->first))
        return inside ? family : NULL;

    struct family *branch = empty_branch(family->first);
    branch->sheddings = family->sheddings;
    branch->has_tally = family->has_tally;
    for (unsigned i = routines->len; i-- > 0;) {
        struct target_routine *routine = routines->pdata[i];

        if (g_hash_table_contains(files, routine->file)) {
            routine->family = branch;
            g_ptr_array_add(branch->routines, g_ptr_array_remove_index(routines, i));
        }
    }
    return branch;
}
