#include "targets/missing.h"

#include "targets/groups.h"

#include <string.h>

/* Hints from the groups' names, for a program that never loaded the library. */
static struct hints *hints_from_groups(const GPtrArray *missing)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(g_free);
    struct hints *hints = hints__new();

    for (unsigned i = 0; i < missing->len; i++) {
        const struct selector *selector = missing->pdata[i];
        hints__want(hints, selector->key);
    }
    for (enum group group = 0; group < GROUP_COUNT; group++)
        groups__list(group, members);
    for (unsigned i = 0; i < members->len; i++)
        hints__see(hints, members->pdata[i]);
    return hints;
}

static const char *likely_spelling(const struct selector *selector, const struct hints *seen,
                                   const struct hints *known)
{
    if (selector->pattern)
        return NULL;

    const struct hint *best = hints__best(seen, selector->key);
    const struct hint *in_group = hints__best(known, selector->key);
    bool spelled_right = in_group && strcmp(in_group->symbol, selector->key) == 0;

    /* The right name of a routine is no slip for another routine, only for another spelling. */
    if (!best || (in_group && best->distance > MAX(in_group->distance, HINT_SAME_ROUTINE)))
        return in_group && !spelled_right ? in_group->symbol : NULL;
    return best->symbol;
}

static char *advise(const struct names *names, const struct selector *selector,
                    const struct hints *known)
{
    enum group group = groups__by_name(selector->text);
    const char *other_file = names__other_file(names, selector);
    const char *spelling = likely_spelling(selector, names__hints(names), known);

    if (group != GROUP_NONE)
        return g_strdup_printf("it is a group, so use -g %s", groups__name(group));
    if (other_file)
        return g_strdup_printf("'%s' is in %s", selector->name, other_file);
    if (spelling)
        return g_strdup_printf("did you mean '%.*s%s'?", (int)(selector->name - selector->text),
                               selector->text, spelling);
    if (groups__of_symbol(selector->key) != GROUP_NONE)
        return g_strdup("check that the program loads a library that defines it");
    return g_strdup("check its spelling, and that it is not inlined or stripped");
}

GPtrArray *missing__warnings(const struct names *names)
{
    const GPtrArray *selectors = names__selectors(names);
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);

    for (unsigned i = 0; i < selectors->len; i++) {
        struct selector *selector = selectors->pdata[i];
        if (!selector->found)
            g_ptr_array_add(missing, selector);
    }
    if (missing->len == 0)
        return warnings;

    struct hints *known = hints_from_groups(missing);
    for (unsigned i = 0; i < missing->len; i++) {
        const struct selector *selector = missing->pdata[i];
        g_autofree char *advice = advise(names, selector, known);

        g_ptr_array_add(warnings,
                        g_strdup_printf("target '%s' was not found; %s", selector->text, advice));
    }
    hints__free(known);
    return warnings;
}
