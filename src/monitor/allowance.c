#include "monitor/allowance.h"

#include "base/clock.h"

#include <glib.h>

#define PRICE_NS (SECOND / ALLOWANCE_PER_SECOND)

struct allowance {
    GHashTable *debts; /* uid -> uint64_t: the time at which all of it is back */
};

struct allowance *allowance__new(void)
{
    struct allowance *allowance = g_new(struct allowance, 1);

    allowance->debts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return allowance;
}

void allowance__free(struct allowance *allowance)
{
    g_hash_table_unref(allowance->debts);
    g_free(allowance);
}

static gboolean is_paid(gpointer uid, gpointer until_ns, gpointer now_ns)
{
    (void)uid;
    return *(uint64_t *)until_ns <= *(uint64_t *)now_ns;
}

bool allowance__take(struct allowance *allowance, uid_t uid, uint64_t now_ns)
{
    uint64_t *until_ns = g_hash_table_lookup(allowance->debts, GUINT_TO_POINTER(uid));

    if (!until_ns) {
        g_hash_table_foreach_remove(allowance->debts, is_paid, &now_ns);
        until_ns = g_new0(uint64_t, 1);
        g_hash_table_insert(allowance->debts, GUINT_TO_POINTER(uid), until_ns);
    }

    uint64_t later_ns = MAX(*until_ns, now_ns) + PRICE_NS;
    if (later_ns > now_ns + ALLOWANCE_AT_ONCE * PRICE_NS)
        return false;
    *until_ns = later_ns;
    return true;
}
