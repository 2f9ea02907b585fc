#include "advice/advice.h"

struct advice *advice__new(const struct summary *whole, const struct rulebook *rules)
{
    struct advice *advice = g_new0(struct advice, 1);

    (void)rules;
    advice->findings = g_ptr_array_new();
    advice->failures = g_ptr_array_new_with_free_func(g_free);
    advice->notes = g_ptr_array_new_with_free_func(g_free);
    advice->run_ns = whole->run_ns;
    g_ptr_array_add(advice->notes, g_strdup("There are no rules yet."));
    return advice;
}

void advice__free(struct advice *advice)
{
    if (!advice)
        return;
    g_ptr_array_unref(advice->findings);
    g_ptr_array_unref(advice->failures);
    g_ptr_array_unref(advice->notes);
    g_free(advice);
}
