#include "targets/targets.h"

#include "base/text.h"
#include "targets/list.h"
#include "targets/missing.h"
#include "targets/names.h"
#include "targets/symbol.h"

#include <string.h>

/* A description names targets until it is this long, and counts the rest. */
#define DESCRIPTION_LENGTH 100

struct targets {
    bool groups[GROUP_COUNT];
    bool by_default;
    struct names *names;
};

struct targets *targets__new(void)
{
    struct targets *targets = g_new0(struct targets, 1);

    targets->names = names__new();
    return targets;
}

void targets__free(struct targets *targets)
{
    if (!targets)
        return;
    names__free(targets->names);
    g_free(targets);
}

static bool take_name(const char *item, void *names, GError **error)
{
    return names__add(names, item, error);
}

static bool take_group(const char *item, void *context, GError **error)
{
    struct targets *targets = context;
    enum group group = groups__by_name(item);

    if (group != GROUP_NONE) {
        targets->groups[group] = true;
        return true;
    }

    g_autoptr(GString) known = g_string_new(NULL);
    for (group = 0; group < GROUP_COUNT; group++)
        text__add_item(known, groups__name(group));
    return error__usage(error, "unknown group '%s'; the groups are %s, and -t selects a function",
                        item, known->str);
}

bool targets__add_names(struct targets *targets, const char *list, const char *origin,
                        GError **error)
{
    return list__split(list, origin, take_name, targets->names, error);
}

bool targets__add_groups(struct targets *targets, const char *list, const char *origin,
                         GError **error)
{
    return list__split(list, origin, take_group, targets, error);
}

bool targets__add_file(struct targets *targets, const char *path, const char *origin,
                       GError **error)
{
    return list__split_file(path, origin, take_name, targets->names, error);
}

void targets__add_default_groups(struct targets *targets)
{
    targets->by_default = true;
    for (enum group group = 0; group < GROUP_COUNT; group++)
        targets->groups[group] = group != GROUP_MPI;
}

bool targets__may_select_mpi(const struct targets *targets)
{
    const GPtrArray *selectors = names__selectors(targets->names);
    g_autoptr(GPtrArray) routines = g_ptr_array_new_with_free_func(g_free);

    groups__list(GROUP_MPI, routines);
    for (unsigned i = 0; i < selectors->len; i++) {
        const struct selector *selector = selectors->pdata[i];

        if (groups__of_symbol(selector->key) == GROUP_MPI)
            return true;
        for (unsigned j = 0; selector->pattern && j < routines->len; j++) {
            g_autofree char *twin = g_strconcat("P", routines->pdata[j], NULL);

            if (selector__matches(selector, twin + 1) || selector__matches(selector, twin))
                return true;
        }
    }
    return targets->groups[GROUP_MPI];
}

bool targets__has_names(const struct targets *targets)
{
    return names__selectors(targets->names)->len > 0;
}

bool targets__is_empty(const struct targets *targets)
{
    for (enum group group = 0; group < GROUP_COUNT; group++) {
        if (targets->groups[group])
            return false;
    }
    return !targets__has_names(targets);
}

char *targets__describe(const struct targets *targets)
{
    const GPtrArray *selectors = names__selectors(targets->names);
    g_autoptr(GString) line = g_string_new(NULL);
    unsigned shown = 0;

    for (enum group group = 0; group < GROUP_COUNT; group++) {
        if (targets->groups[group])
            text__add_item(line, groups__name(group));
    }
    if (targets->by_default)
        g_string_append(line, " (default)");
    for (; shown < selectors->len; shown++) {
        const struct selector *selector = selectors->pdata[shown];

        if (shown > 0 && line->len + strlen(selector->text) > DESCRIPTION_LENGTH)
            break;
        text__add_item(line, selector->text);
    }
    if (shown < selectors->len)
        g_string_append_printf(line, " and %u more", selectors->len - shown);
    return text__printable(line->len ? line->str : "none");
}

GPtrArray *targets__expand(const struct targets *targets)
{
    const GPtrArray *selectors = names__selectors(targets->names);
    GPtrArray *expanded = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) in_groups = g_hash_table_new(g_str_hash, g_str_equal);

    for (enum group group = 0; group < GROUP_COUNT; group++) {
        if (targets->groups[group])
            groups__list(group, expanded);
    }
    for (unsigned i = 0; i < expanded->len; i++)
        g_hash_table_add(in_groups, expanded->pdata[i]);
    for (unsigned i = 0; i < selectors->len; i++) {
        const struct selector *selector = selectors->pdata[i];

        if (!g_hash_table_contains(in_groups, selector->text))
            g_ptr_array_add(expanded, g_strdup(selector->text));
    }
    return expanded;
}

bool targets__match(struct targets *targets, const char *path, const char *soname,
                    const char *symbol, struct target_match *match)
{
    char *name = names__match(targets->names, path, soname, symbol);

    if (name) {
        *match = (struct target_match){.name = name, .named = true};
        return true;
    }

    enum group group = groups__of_symbol(symbol);
    if (group == GROUP_NONE || !targets->groups[group])
        return false;
    *match = (struct target_match){.name = g_strndup(symbol, symbol__function_length(symbol))};
    return true;
}

GPtrArray *targets__missing(const struct targets *targets)
{
    return missing__warnings(targets->names);
}
