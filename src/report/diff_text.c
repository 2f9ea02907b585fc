/* Two profiles side by side, for a terminal. */
#include "base/plural.h"
#include "report/formats.h"
#include "report/labels.h"
#include "report/page.h"
#include "report/table.h"

#define TOP_ROUTINES 20
#define TOP_LIBRARIES 3
#define TOP_SPELLINGS 3

static const char *const letters[SIDES_COMPARED] = {"A", "B"};

struct diff {
    struct page page;
    bool any_within_error, any_absent;
};

static void write_side(const struct summary *summary, struct page *page, const char *letter)
{
    const struct profile *profile = summary->profile;
    g_autofree char *lead = g_strdup_printf("%s  ", letter);
    g_autofree char *subject = labels__of_subjects(profile);
    g_autofree char *hosts = labels__of_hosts(profile);

    page__say(page, lead, "%s", subject);
    page__say(page, "   ", "on %s, in %s process%s and %s thread%s", hosts,
              cell__count(summary->processes).text, plural(summary->processes, "es"),
              cell__count(summary->threads).text, plural(summary->threads, "s"));
    for (unsigned i = 0; i < MIN(summary->libraries->len, TOP_LIBRARIES); i++) {
        const struct library_summary *library = summary->libraries->pdata[i];

        page__say(page, "   ", "%s in %s", page__figure(page, library->time).text, library->path);
    }
}

static void add_ratio(struct table *table, struct diff *diff, struct ratio ratio)
{
    bool absent = ratio.verdict >= VERDICT_ONLY_FIRST;
    bool within_error = ratio.verdict == VERDICT_WITHIN_ERROR;
    struct cell value = absent ? (struct cell){""} : page__measure(&diff->page, ratio.measure);
    g_autofree char *bracketed = g_strdup_printf("(%s)", value.text);

    diff->any_absent |= absent;
    diff->any_within_error |= within_error;
    table__add(table, within_error ? bracketed : value.text);
}

static void add_times(struct table *table, struct diff *diff, const char *name, struct figure first,
                      struct figure second)
{
    table__add(table, name);
    table__add(table, page__figure(&diff->page, first).text);
    table__add(table, page__figure(&diff->page, second).text);
    add_ratio(table, diff, ratio__of(first, second));
}

static void write_totals(const struct summary *const *sides, struct diff *diff)
{
    struct table *table = table__new((const char *[]){"In all", "A", "B", "B/A", NULL}, 0, 4);
    struct work work[] = {work__of_profile(sides[0]), work__of_profile(sides[1])};

    add_times(table, diff, "time observed", (struct figure){.ns = sides[0]->wall_ns},
              (struct figure){.ns = sides[1]->wall_ns});
    add_times(table, diff, "in the libraries", sides[0]->inside, sides[1]->inside);
    if (MIN(work[0].flops.quality, work[1].flops.quality) != QUALITY_UNKNOWN) {
        table__add(table, "flops");
        table__add(table, page__flops(&diff->page, work[0].flops).text);
        table__add(table, page__flops(&diff->page, work[1].flops).text);
        table__add(table, "");
    }
    table__finish(table, &diff->page);
}

static void add_routine(struct table *table, struct diff *diff,
                        const struct compared_routine *routine)
{
    struct cell calls[] = {{"-"}, {"-"}}, times[] = {{"-"}, {"-"}}, rates[] = {{""}, {""}};

    for (int side = 0; side < SIDES_COMPARED; side++) {
        const struct routine_summary *sum = &routine->sides[side].sum;

        if (!routine->sides[side].rows->len)
            continue;
        calls[side] = page__calls(&diff->page, sum->tally.calls, sum->complete);
        times[side] = page__figure(&diff->page, sum->total);
        rates[side] = page__rate(&diff->page, work__of_routine(sum));
    }
    table__add(table, routine->name);
    table__add(table, calls[0].text);
    table__add(table, calls[1].text);
    table__add(table, times[0].text);
    table__add(table, times[1].text);
    add_ratio(table, diff, routine->ratio);
    table__add(table, rates[0].text);
    table__add(table, rates[1].text);
}

static void write_routines(const GPtrArray *routines, unsigned shown, struct diff *diff)
{
    enum {
        NAME,
        CALLS_A,
        CALLS_B,
        TIME_A,
        TIME_B,
        RATIO,
        RATE_A,
        RATE_B,
        COLUMNS
    };
    static const char *const titles[] = {"Routine", "Calls A", "Calls B", "Time A", "Time B",
                                         "B/A",     "GF/s A",  "GF/s B",  NULL};
    struct table *table = table__new(titles, NAME, COLUMNS);

    table__spare(table, RATE_B);
    table__spare(table, RATE_A);
    table__spare(table, CALLS_B);
    table__spare(table, CALLS_A);
    for (unsigned i = 0; i < shown; i++)
        add_routine(table, diff, routines->pdata[i]);
    table__finish(table, &diff->page);
    if (shown < routines->len)
        page__say(&diff->page, "", "... and %u more; --all lists them.", routines->len - shown);
}

/* Says which spellings stand behind the rows that are named for their family. */
static void write_spellings(const GPtrArray *routines, unsigned shown, const struct page *page)
{
    for (unsigned i = 0, said = 0; i < shown && said < TOP_SPELLINGS; i++) {
        const struct compared_routine *routine = routines->pdata[i];
        g_autofree char *first = labels__of_spellings(routine->sides[0].rows);
        g_autofree char *second = labels__of_spellings(routine->sides[1].rows);

        if (g_str_equal(*first ? first : second, routine->name) &&
            g_str_equal(*second ? second : first, routine->name))
            continue;
        page__say(page, "Matched  ", "%s is %s in A and %s in B.", routine->name,
                  *first ? first : "absent", *second ? second : "absent");
        said++;
    }
}

static void write_cautions(const struct summary *const *sides, const struct page *page)
{
    g_autofree char *first = labels__of_targets(sides[0]->profile);
    g_autofree char *second = labels__of_targets(sides[1]->profile);
    bool first_has_gaps = gaps__worst(sides[0]->gaps) != COVERAGE_FULL;
    bool second_has_gaps = gaps__worst(sides[1]->gaps) != COVERAGE_FULL;

    if (!g_str_equal(first, second))
        page__say(page, "Targets  ", "They differ: A has %s; B has %s.", first, second);
    if (first_has_gaps || second_has_gaps)
        page__say(page, "Gaps     ", "Some calls went uncounted in %s; peak-bpf report says which.",
                  !second_has_gaps ? "A"
                  : first_has_gaps ? "both"
                                   : "B");
    page__say(page, "Note     ",
              "Routines' times are summed over threads and processes, and the time "
              "observed includes the cost of profiling. How much times vary from run to run is not "
              "in the errors.");
}

void diff_text__write(const struct comparison *comparison, const struct report_options *options,
                      FILE *out)
{
    struct diff diff = {.page = page__on(out, options->width)};
    const GPtrArray *routines = comparison->routines;
    unsigned shown =
        options->all || routines->len <= TOP_ROUTINES + 2 ? routines->len : TOP_ROUTINES;

    for (int side = 0; side < SIDES_COMPARED; side++)
        write_side(comparison->sides[side], &diff.page, letters[side]);
    write_totals(comparison->sides, &diff);
    if (shown)
        write_routines(routines, shown, &diff);
    else
        fputs("\nNeither profile has a call of a target.\n", out);

    g_autofree char *more =
        g_strconcat(" B/A is below 1 where B took less time.",
                    diff.any_within_error ? " ( ): the difference is within the errors." : "",
                    diff.any_absent ? " -: no call was recorded." : "", NULL);
    page__legend(&diff.page, more);
    fputc('\n', out);
    write_spellings(routines, shown, &diff.page);
    write_cautions(comparison->sides, &diff.page);
}
