/* The call tree, and the places that routines were called from. */
#include "report/html_parts.h"

#include "profile/amount.h"
#include "profile/calls.h"

#define MOST_EDGES 500
#define MOST_CALLERS 200
#define DEEPEST_INDENT 10
#define SMALL_PART 0.005 /* of the longest entry */
#define FEWEST_EDGES 40

static const struct call_edge *edge_at(const GArray *tree, guint index)
{
    return &g_array_index(tree, struct call_edge, index);
}

static void add_part(const struct html *html, struct sheet *sheet, const struct call_part *part,
                     double longest)
{
    sheet__bar(sheet, quantity__time(part->time), longest,
               html__routine_colour(html, part->row->routine));
    sheet__quantity(sheet, quantity__count(part->calls, part->complete));
}

static int longest_first(gconstpointer left, gconstpointer right)
{
    return amount__larger_first(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* The seconds that put an entry among the FEWEST_EDGES longest. */
static double time_to_beat(const GArray *tree)
{
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(uint64_t));

    if (tree->len <= FEWEST_EDGES)
        return 0;
    for (guint i = 0; i < tree->len; i++)
        g_array_append_vals(times, &edge_at(tree, i)->part.time.ns, 1);
    g_array_sort(times, longest_first);
    return quantity__span(g_array_index(times, uint64_t, FEWEST_EDGES - 1)).value;
}

/* The entries of `least` seconds or more, those whose time is in doubt, and all above them. The
 * caller owns the array. */
static GPtrArray *prune(const GArray *tree, double least)
{
    GPtrArray *kept = g_ptr_array_new();
    g_autofree bool *wanted = g_new0(bool, tree->len);
    unsigned next_depth = 0;

    for (guint i = tree->len; i-- > 0;) {
        const struct call_edge *edge = edge_at(tree, i);

        wanted[i] = edge->depth < next_depth || quantity__time(edge->part.time).value >= least ||
                    edge->part.time.quality == QUALITY_UNKNOWN;
        if (wanted[i])
            next_depth = edge->depth;
    }
    for (guint i = 0; i < tree->len; i++) {
        if (wanted[i])
            g_ptr_array_add(kept, (void *)edge_at(tree, i));
    }
    return kept;
}

static struct label remark_on(const struct call_edge *edge)
{
    if (edge->parent && (!edge->depth || edge->depth > DEEPEST_INDENT))
        return label__of("called by %s", edge->parent->name);
    return label__of("%s", edge->repeated ? "its callees are above" : "");
}

static void write_tree(const struct html *html, const GArray *tree)
{
    bool has_remarks = false;
    double longest = 0;

    for (guint i = 0; i < tree->len; i++) {
        longest = MAX(longest, quantity__time(edge_at(tree, i)->part.time).value);
        has_remarks = has_remarks || *remark_on(edge_at(tree, i)).text;
    }

    const struct column columns[] = {
        {.title = "Routine", .kind = COLUMN_NAME},
        {.title = "Time", .meaning = "Of its calls from the routine above it"},
        {.title = "Calls"},
        {.title = "Remark", .kind = COLUMN_TEXT, .absent = !has_remarks},
        {0},
    };
    struct sheet sheet = {.out = html->out, .columns = columns, .keeps_order = true};
    g_autoptr(GPtrArray) kept = prune(tree, MIN(SMALL_PART * longest, time_to_beat(tree)));
    guint shown = MIN(kept->len, MOST_EDGES);

    g_string_append(html->out, "<h3>Call tree</h3>");
    sheet__begin(&sheet);
    for (guint i = 0; i < shown; i++) {
        const struct call_edge *edge = kept->pdata[i];

        html__routine_cell(html, &sheet, edge->part.row->routine, MIN(edge->depth, DEEPEST_INDENT));
        add_part(html, &sheet, &edge->part, longest);
        sheet__text(&sheet, remark_on(edge).text);
    }
    sheet__end(&sheet);
    html__note_rest(html, shown, tree->len, "entries");
    document__note(html->out,
                   "Below a routine are the callees of all its calls, whatever called it.");
}

static void write_callers(const struct html *html, const GArray *callers)
{
    static const struct column columns[] = {
        {.title = "Routine", .kind = COLUMN_NAME},
        {.title = "Called from", .kind = COLUMN_NAME},
        {.title = "At", .kind = COLUMN_TEXT},
        {.title = "Time"},
        {.title = "Calls"},
        {0},
    };
    const struct caller_summary *all = (const struct caller_summary *)callers->data;
    struct sheet sheet = {.out = html->out, .columns = columns};
    guint shown = MIN(callers->len, MOST_CALLERS);

    g_string_append(html->out, "<h3>The callers that took the most time</h3>");
    sheet__begin(&sheet);
    for (guint i = 0; i < shown; i++) {
        const struct place *place = all[i].place;
        g_autofree char *where = place ? place__describe(place, html->summary->profile) : NULL;

        html__routine_cell(html, &sheet, all[i].part.row->routine, 0);
        sheet__text(&sheet, place && place->function ? place->function : "?");
        sheet__text(&sheet, where ?: "not recorded");
        add_part(html, &sheet, &all[i].part, quantity__time(all[0].part.time).value);
    }
    sheet__end(&sheet);
    html__note_rest(html, shown, callers->len, "callers");
}

static bool has_nesting(const GArray *tree)
{
    for (guint i = 0; i < tree->len; i++) {
        if (edge_at(tree, i)->parent)
            return true;
    }
    return false;
}

void html_calls__write(const struct html *html)
{
    struct calls *calls = calls__of_profile(html->summary);

    if (calls->callers->len) {
        document__section(html->document, "calls", "Callers", "Who called what",
                          has_nesting(calls->tree)
                              ? "Which profiled routine called which, and from where in the code."
                              : "No profiled routine was seen to call another.");
        if (has_nesting(calls->tree))
            write_tree(html, calls->tree);
        write_callers(html, calls->callers);
    }
    calls__free(calls);
}
