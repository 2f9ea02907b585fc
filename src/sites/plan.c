/* From symbols and targets to one plan for each routine. */
#include "sites/plan.h"

#include "base/order.h"
#include "sites/bodies.h"

#include <string.h>

enum {
    MOST_CODE_BYTES = 256 << 20,
};

/* A function's symbol that was selected, or that tells which group its aliases belong to. */
struct alias {
    struct symbol symbol;
    const char *title; /* the name that it was selected under, or NULL */
    struct group_member member;
    bool named;
};

struct collection {
    struct binary *binary;
    struct targets *targets;
    bool has_names;
    GArray *aliases, *starts;
    GStringChunk *strings;
    GHashTable *group_names;
    uint64_t grids;
    bool holds_mkl;
};

static void collect(const struct symbol *symbol, void *context)
{
    struct collection *collection = context;
    const struct binary *binary = collection->binary;
    struct alias alias = {.symbol = *symbol};
    struct target_match match = {0};

    if (symbol->kind == SYMBOL_DATA && strcmp(symbol->name, "BI_MyContxts") == 0)
        collection->grids = symbol->address;
    if (symbol->kind == SYMBOL_IMPORT || symbol->kind == SYMBOL_DATA)
        return;
    g_array_append_val(collection->starts, symbol->address);
    collection->holds_mkl |= g_str_has_prefix(symbol->name, "mkl_blas_");

    bool in_group = groups__find(symbol->name, &alias.member);

    if (!in_group && !collection->has_names)
        return;

    bool selected = targets__match(collection->targets, binary->path, binary->image.soname,
                                   symbol->name, &match);
    if (!in_group && !selected)
        return;

    char *name = g_string_chunk_insert(collection->strings, symbol->name);

    alias.symbol.name = name;
    if (selected) {
        alias.title = strcmp(match.name, name) == 0
                          ? name
                          : g_string_chunk_insert(collection->strings, match.name);
        alias.named = match.named;
        g_free(match.name);
    }
    if (in_group)
        g_hash_table_add(collection->group_names, name);
    else
        alias.member = (struct group_member){.spelling = INT_MAX};
    g_array_append_val(collection->aliases, alias);
}

/* A program's own sdot or crot is not BLAS. A library that spells them so also has sdot_. */
static void drop_false_member(const struct collection *collection, struct alias *alias)
{
    if (!alias->member.group || strchr(alias->symbol.name, '_'))
        return;

    g_autofree char *lower = g_ascii_strdown(alias->symbol.name, -1);
    g_autofree char *underscored = g_strconcat(lower, "_", NULL);

    if (g_hash_table_contains(collection->group_names, underscored))
        return;
    alias->member = (struct group_member){.spelling = INT_MAX};
    if (!alias->named)
        alias->title = NULL;
}

/* A resolver may also have a plain symbol of its own, which is no alias of the IFUNC. */
static int compare_functions(const struct alias *a, const struct alias *b)
{
    int order = order__by_uint64(&a->symbol.address, &b->symbol.address);

    return order ? order
                 : (a->symbol.kind == SYMBOL_RESOLVER) - (b->symbol.kind == SYMBOL_RESOLVER);
}

/* By function, and within one, the alias that should name it first. */
static int compare_aliases(const void *left, const void *right)
{
    const struct alias *a = left, *b = right;
    int order = compare_functions(a, b);

    if (!order)
        order = !a->title - !b->title;
    if (!order)
        order = b->named - a->named;
    if (!order)
        order = ORDER(a->member.spelling, b->member.spelling);
    if (!order)
        order = (int)strspn(a->symbol.name, "_") - (int)strspn(b->symbol.name, "_");
    return order ? order : strcmp(a->symbol.name, b->symbol.name);
}

/* Folds the aliases of one function into the first. Returns their number. */
static guint fold_aliases(struct alias *first, guint most)
{
    guint count = 1;

    for (; count < most && compare_functions(first, &first[count]) == 0; count++) {
        const struct alias *other = &first[count];

        if (!first->member.group)
            first->member = other->member;
        if (first->symbol.kind == SYMBOL_LABEL)
            first->symbol.kind = other->symbol.kind;
        first->symbol.size = MAX(first->symbol.size, other->symbol.size);
    }
    return count;
}

static void free_plan(void *pointer)
{
    struct routine_plan *plan = pointer;

    g_free(plan->name);
    g_array_unref(plan->bodies);
    g_free(plan);
}

static struct routine_plan *new_plan(const struct alias *alias)
{
    struct routine_plan *plan = g_new(struct routine_plan, 1);

    *plan = (struct routine_plan){
        .name = g_strdup(alias->title),
        .family = alias->member.group ? alias->member.family : g_intern_string(alias->symbol.name),
        .group = alias->member.group,
        .likely_hot = alias->member.likely_hot,
        .calls_back = alias->member.calls_back,
        .bodies = g_array_new(FALSE, FALSE, sizeof(struct body)),
    };
    return plan;
}

static unsigned dialect_of(const struct collection *collection)
{
    const struct binary *binary = collection->binary;
    g_autofree char *name = g_path_get_basename(binary->image.soname ?: binary->path);

    /* Which of MKL's interfaces was linked into another file is not to be seen. */
    if (collection->holds_mkl && !g_str_has_prefix(name, "libmkl_"))
        return DIALECT_RESULT_UNSURE;
    return signature__dialect(name);
}

static void expect_routine(struct body_finder *finder, const struct group_member *member,
                           unsigned dialect)
{
    const struct signature *signature = signature__find(member, dialect);

    finder->signature = signature;
    finder->needs = (struct argument_needs){
        .values = signature ? signature->values : 0,
        .pointees = signature ? signature->pointees : 0,
        .all_in_use = g_strcmp0(member->group, "MPI") == 0,
    };
}

static void make_plans(const struct collection *collection, GPtrArray *plans)
{
    struct body_finder finder = {collection->binary, collection->starts, MOST_CODE_BYTES,
                                 .grids = collection->grids};
    unsigned dialect = dialect_of(collection);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    GArray *aliases = collection->aliases;

    for (guint i = 0; i < aliases->len;) {
        struct alias *alias = &g_array_index(aliases, struct alias, i);

        i += fold_aliases(alias, aliases->len - i);
        if (!alias->title)
            continue;

        struct routine_plan *plan = g_hash_table_lookup(by_name, alias->title);

        if (!plan) {
            plan = new_plan(alias);
            g_hash_table_insert(by_name, plan->name, plan);
            g_ptr_array_add(plans, plan);
        }
        expect_routine(&finder, &alias->member, dialect);
        if (!plan->problem)
            plan->problem =
                bodies__add(&finder, &alias->symbol, alias->member.group != NULL, plan->bodies);
        /* With one body missing, the count would be partial and look exact. */
        if (plan->problem)
            g_array_set_size(plan->bodies, 0);
    }
}

GPtrArray *plan__routines(struct binary *binary, struct targets *targets)
{
    GPtrArray *plans = g_ptr_array_new_with_free_func(free_plan);
    bool has_names = targets__has_names(targets);

    if (!has_names && !binary->may_define_routines)
        return plans;

    g_autoptr(GArray) aliases = g_array_new(FALSE, FALSE, sizeof(struct alias));
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
    g_autoptr(GHashTable) group_names = g_hash_table_new(g_str_hash, g_str_equal);
    struct collection collection = {
        binary, targets, has_names, aliases, starts, strings, .group_names = group_names};

    /* A file that shrank since it was opened has lost its code as well. */
    if (!binary__each_symbol(binary, has_names, collect, &collection))
        return plans;
    for (guint i = 0; i < aliases->len; i++)
        drop_false_member(&collection, &g_array_index(aliases, struct alias, i));
    if (aliases->len == 0)
        return plans;
    g_array_sort(aliases, compare_aliases);
    g_array_sort(starts, order__by_uint64);
    make_plans(&collection, plans);
    return plans;
}
