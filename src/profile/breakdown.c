#include "profile/breakdown.h"

static void put_first(GList **list, void *entry)
{
    *list = g_list_prepend(*list, entry);
}

struct breakdown *breakdown__new(const struct summary *whole)
{
    const struct profile *profile = whole->profile;
    struct breakdown *breakdown = g_new(struct breakdown, 1);
    struct routine_parts *parts = g_new0(struct routine_parts, profile->routines->len + 1);
    g_autoptr(GHashTable) parts_of = g_hash_table_new(NULL, NULL);
    GArray *shapes = shapes__of_profile(whole);
    struct calls *calls = calls__of_profile(whole);

    *breakdown = (struct breakdown){shapes, calls, parts, profile->routines->len};
    for (guint i = 0; i < profile->routines->len; i++)
        g_hash_table_insert(parts_of, profile->routines->pdata[i], &parts[i]);
    for (guint i = shapes->len; i-- > 0;) {
        struct shape_summary *shape = &g_array_index(shapes, struct shape_summary, i);

        put_first(&parts[shape->shape.routine].shapes, shape);
    }
    for (guint i = calls->callers->len; i-- > 0;) {
        struct caller_summary *caller = &g_array_index(calls->callers, struct caller_summary, i);

        put_first(&parts[caller->part.row->tally.routine].callers, caller);
    }
    for (guint i = calls->tree->len; i-- > 0;) {
        struct call_edge *edge = &g_array_index(calls->tree, struct call_edge, i);
        struct routine_parts *parent = g_hash_table_lookup(parts_of, edge->parent);

        if (parent)
            put_first(&parent->callees, edge);
    }
    return breakdown;
}

void breakdown__free(struct breakdown *breakdown)
{
    for (unsigned i = 0; i < breakdown->routines; i++) {
        g_list_free(breakdown->parts[i].shapes);
        g_list_free(breakdown->parts[i].callers);
        g_list_free(breakdown->parts[i].callees);
    }
    g_free(breakdown->parts);
    g_array_unref(breakdown->shapes);
    calls__free(breakdown->calls);
    g_free(breakdown);
}
