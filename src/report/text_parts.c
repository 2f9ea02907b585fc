#include "report/text_parts.h"

#include "base/order.h"
#include "report/table.h"

/* Unless all is asked for, a table has this many rows, this many for one routine, and none that
 * takes less than 1/LEAST_PART of the longest. */
#define MOST_ROWS 8
#define MOST_OF_ROUTINE 3
#define LEAST_PART 100

#define WIDEST_ROUTINE 18
#define DEEPEST_INDENT 8

/* Chooses the rows of a table, which is offered them routine by routine. */
struct choice {
    bool all;
    uint64_t least_ns;
    unsigned rows, of_routine;
    const struct routine_summary *last;
};

static bool choose(struct choice *choice, const struct routine_summary *row, struct figure time)
{
    unsigned of_routine = choice->last == row ? choice->of_routine : 0;

    if (!choice->all && (choice->rows == MOST_ROWS || of_routine == MOST_OF_ROUTINE ||
                         (time.ns < choice->least_ns && choice->rows)))
        return false;
    choice->rows++;
    choice->of_routine = of_routine + 1;
    choice->last = row;
    return true;
}

static struct table *start_table(const char *const *titles)
{
    struct table *table = table__new(titles, 1, g_strv_length((char **)titles));

    table__text(table, 0, WIDEST_ROUTINE);
    table__spare(table, 2);
    return table;
}

static void add_routine(struct table *table, const struct choice *choice)
{
    table__add(table, choice->of_routine == 1 ? choice->last->routine->name : "");
}

/* With "N,T" for "transa=N transb=T", to leave room for the sizes. The caller owns the result. */
static char *describe_briefly(const struct shape *shape)
{
    struct shape brief = *shape;
    g_auto(GStrv) options = g_strsplit(shape->options, " ", 0);

    brief.options[0] = '\0';
    for (char **option = options; *option; option++) {
        const char *equals = strchr(*option, '=');

        g_strlcat(brief.options, option == options ? "" : ",", sizeof(brief.options));
        g_strlcat(brief.options, equals && g_ascii_isalpha(equals[1]) ? equals + 1 : *option,
                  sizeof(brief.options));
    }
    return shape__describe(&brief);
}

static void write_shapes(const struct summary *summary, const struct breakdown *breakdown,
                         struct page *page, bool all)
{
    struct table *table =
        start_table((const char *[]){"Routine", "Sizes", "Calls", "Time", "GFLOP/s", NULL});
    struct choice choice = {
        .all = all,
        .least_ns = g_array_index(breakdown->shapes, struct shape_summary, 0).time.ns / LEAST_PART};

    table__spare(table, 4);
    for (unsigned i = 0; i < summary->routines->len; i++) {
        const struct routine_summary *row = summary->routines->pdata[i];

        for (const GList *link = breakdown->parts[row->tally.routine].shapes; link;
             link = link->next) {
            const struct shape_summary *shape = link->data;

            if (!choose(&choice, row, shape->time))
                break;

            g_autofree char *sizes = describe_briefly(&shape->shape);
            add_routine(table, &choice);
            table__add(table, sizes);
            table__add(table, page__calls(page, shape->shape.calls, shape->complete).text);
            table__add(table, page__figure(page, shape->time).text);
            table__add(table, page__rate(page, shape->work).text);
        }
    }
    table__finish(table, page);
}

/* The caller owns the result. */
static char *describe_caller(const struct place *place, const struct profile *profile)
{
    if (!place)
        return g_strdup("places not recorded");

    g_autofree char *where = place__describe(place, profile);
    return place->function ? g_strdup_printf("%s, %s", place->function, where) : g_strdup(where);
}

static void add_part(struct table *table, struct page *page, const struct call_part *part)
{
    table__add(table, page__calls(page, part->calls, part->complete).text);
    table__add(table, page__figure(page, part->time).text);
}

static void write_callers(const struct summary *summary, const struct breakdown *breakdown,
                          struct page *page, bool all)
{
    struct table *table =
        start_table((const char *[]){"Routine", "Called from", "Calls", "Time", NULL});
    const GArray *callers = breakdown->calls->callers;
    struct choice choice = {
        .all = all,
        .least_ns = g_array_index(callers, struct caller_summary, 0).part.time.ns / LEAST_PART};

    for (unsigned i = 0; i < summary->routines->len; i++) {
        const struct routine_summary *row = summary->routines->pdata[i];

        for (const GList *link = breakdown->parts[row->tally.routine].callers; link;
             link = link->next) {
            const struct caller_summary *caller = link->data;

            if (!choose(&choice, row, caller->part.time))
                break;

            g_autofree char *where = describe_caller(caller->place, summary->profile);
            add_routine(table, &choice);
            table__add(table, where);
            add_part(table, page, &caller->part);
        }
    }
    table__finish(table, page);
}

/* The time from which a call within a call is among the few that are shown. */
static uint64_t least_nested_ns(const GArray *tree)
{
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    uint64_t longest_ns = 0;

    for (unsigned i = 0; i < tree->len; i++) {
        const struct call_edge *edge = &g_array_index(tree, struct call_edge, i);

        longest_ns = MAX(longest_ns, edge->part.time.ns);
        if (edge->parent)
            g_array_append_val(times, edge->part.time.ns);
    }
    g_array_sort(times, order__by_uint64);
    return MAX(longest_ns / LEAST_PART,
               times->len > MOST_ROWS
                   ? g_array_index(times, uint64_t, times->len - MOST_ROWS - 1) + 1
                   : 0);
}

/* Of struct call_edge: those of at least that time with all above them, and no lone top rows. The
 * caller owns the array. */
static GPtrArray *prune(const GArray *tree, uint64_t least_ns)
{
    GPtrArray *kept = g_ptr_array_new();
    unsigned wanted = 0; /* the depth of the row that was kept last; those above it are needed */

    for (unsigned i = tree->len; i-- > 0;) {
        struct call_edge *edge = &g_array_index(tree, struct call_edge, i);

        if (edge->depth < wanted || (edge->parent && edge->part.time.ns >= least_ns)) {
            g_ptr_array_add(kept, edge);
            wanted = edge->depth;
        }
    }
    return kept;
}

/* Returns whether it was marked as having other parents too. */
static bool add_edge(struct table *table, struct page *page, const struct call_edge *edge,
                     const struct call_edge *next)
{
    const char *unlisted = edge->parent && !edge->depth ? edge->parent->name : NULL;
    bool shared =
        next && next->depth > edge->depth && edge->part.calls < edge->part.row->tally.calls;
    g_autofree char *name = g_strdup_printf(
        "%*s%s%s%s%s", 2 * (int)MIN(edge->depth, DEEPEST_INDENT), "", edge->part.row->routine->name,
        unlisted ? " in " : "", unlisted ?: "", shared ? " *" : "");

    table__add(table, name);
    add_part(table, page, &edge->part);
    return shared;
}

static void write_tree(const GArray *tree, struct page *page, bool all)
{
    g_autoptr(GPtrArray) last_first = prune(tree, all ? 0 : least_nested_ns(tree));
    bool any_shared = false;

    if (!last_first->len)
        return;

    struct table *table =
        table__new((const char *[]){"Who called whom", "Calls", "Time", NULL}, 0, 3);
    table__spare(table, 1);
    for (unsigned i = last_first->len; i-- > 0;)
        any_shared |=
            add_edge(table, page, last_first->pdata[i], i ? last_first->pdata[i - 1] : NULL);
    table__finish(table, page);
    if (any_shared)
        page__say(page, "* ", "Also called from elsewhere: the rows below it cover all its calls.");
}

void text_parts__write(const struct summary *summary, const struct breakdown *breakdown,
                       struct page *page, bool all)
{
    if (breakdown->shapes->len)
        write_shapes(summary, breakdown, page, all);
    if (breakdown->calls->callers->len)
        write_callers(summary, breakdown, page, all);
    write_tree(breakdown->calls->tree, page, all);
}
