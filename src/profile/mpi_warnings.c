/* What is amiss with the set of ranks that a profile holds. */
#include "base/text.h"
#include "profile/mpi_launches.h"

#include <inttypes.h>

#define LISTED 6 /* ranges, jobs or launches that a warning names */

struct ranges {
    GString *text;
    uint64_t ranks, count;
    int64_t first, last; /* the range that is not in `text` yet */
};

static void end_range(struct ranges *ranges)
{
    if (!ranges->ranks || ++ranges->count > LISTED + 1)
        return;
    if (ranges->count > 1)
        g_string_append(ranges->text, ", ");
    if (ranges->count > LISTED)
        g_string_append(ranges->text, "...");
    else if (ranges->first == ranges->last)
        g_string_append_printf(ranges->text, "%" PRId64, ranges->first);
    else
        g_string_append_printf(ranges->text, "%" PRId64 "-%" PRId64, ranges->first, ranges->last);
}

static void add_range(enum rank_fault fault, int64_t first, int64_t last, void *data)
{
    struct ranges *ranges = (struct ranges *)data + fault;

    if (!ranges->ranks || first != ranges->last + 1) {
        end_range(ranges);
        ranges->first = first;
    }
    ranges->last = last;
    ranges->ranks += last - first + 1;
}

/* `of` names the launch, if there are several. */
static void check_ranks(GPtrArray *warnings, const GPtrArray *ranks, uint32_t size,
                        bool may_be_missing, const char *of)
{
    g_autoptr(GString) absent = g_string_new(NULL);
    g_autoptr(GString) twice = g_string_new(NULL);
    struct ranges ranges[] = {[RANK_MISSING] = {.text = absent}, [RANK_REPEATED] = {.text = twice}};
    g_autofree char *whole = size ? g_strdup_printf(" of %u", size) : g_strdup("");

    mpi_ranks__check(ranks, size, add_range, ranges);
    end_range(&ranges[RANK_MISSING]);
    end_range(&ranges[RANK_REPEATED]);

    uint64_t missing = ranges[RANK_MISSING].ranks, repeated = ranges[RANK_REPEATED].ranks;
    if (missing && may_be_missing)
        g_ptr_array_add(warnings,
                        g_strdup_printf("%" PRIu64 " rank%s%s%s %s missing (%s), so the figures "
                                        "cover only the others; give report the files of all "
                                        "nodes.",
                                        missing, missing == 1 ? "" : "s", whole, of,
                                        missing == 1 ? "is" : "are", absent->str));
    if (repeated)
        g_ptr_array_add(warnings,
                        g_strdup_printf("%" PRIu64 " rank%s%s %s repeated (%s), and every copy is "
                                        "counted; give report one file for each rank or node.",
                                        repeated, repeated == 1 ? "" : "s", of,
                                        repeated == 1 ? "is" : "are", twice->str));
}

static void check_launches(GPtrArray *warnings, const GPtrArray *launches)
{
    guint faulty = 0;

    for (guint i = 0; i < launches->len; i++) {
        const struct mpi_launch *launch = launches->pdata[i];
        g_autofree char *of = g_strdup_printf(" in launch %u", i + 1);

        if ((launch->missing || launch->repeated) && ++faulty <= LISTED)
            check_ranks(warnings, launch->ranks, launch->size, launch->missing,
                        launches->len > 1 ? of : "");
    }
    if (faulty > LISTED)
        g_ptr_array_add(warnings, g_strdup_printf("Ranks are missing or repeated in %u more of "
                                                  "the launches.",
                                                  faulty - LISTED));
}

/* Labels are inherited, so a rank counts once in each run, however many processes bear it. */
static void check_labels(GPtrArray *warnings, const struct profile *profile)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GPtrArray) ranks = g_ptr_array_new();

    for (guint i = 0; i < profile->processes->len; i++) {
        const struct process *process = profile->processes->pdata[i];
        uint64_t key = (uint64_t)process->run << 32 | (uint32_t)process->rank;

        /* GLib hashes only the low half. */
        key ^= (uint32_t)(process->run * 2654435761U);
        if (process->rank >= 0 && g_hash_table_add(seen, g_memdup2(&key, sizeof(key))))
            g_ptr_array_add(ranks, (gpointer)process);
    }
    g_ptr_array_sort(ranks, mpi_ranks__compare);
    check_ranks(warnings, ranks, 0, true, "");
}

/* Whether there are several jobs, and no run that holds them all. One that does watched a node. */
static bool check_jobs(GPtrArray *warnings, const struct profile *profile)
{
    g_autoptr(GHashTable) jobs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) names = g_string_new(NULL);

    for (guint i = 0; i < profile->processes->len; i++) {
        const struct process *process = profile->processes->pdata[i];

        if (process->job && g_hash_table_add(jobs, process->job) &&
            g_hash_table_size(jobs) <= LISTED)
            text__add_item(names, process->job);
    }
    if (g_hash_table_size(jobs) < 2)
        return false;
    g_ptr_array_add(warnings, g_strdup_printf("The files come from %u different jobs (%s%s), whose "
                                              "figures are added up; give report one job's files.",
                                              g_hash_table_size(jobs), names->str,
                                              g_hash_table_size(jobs) > LISTED ? ", ..." : ""));
    return true;
}

/* Each node's file of a job with several launches holds the first of them that ran there. Files
 * are suspect if they share no launch, directly or through other files. */
static guint find_root(guint *parents, guint run)
{
    while (parents[run] != run)
        run = parents[run] = parents[parents[run]];
    return run;
}

static bool are_linked(const GPtrArray *launches, const struct profile *profile)
{
    guint runs = profile->runs->len;
    g_autofree guint *parents = g_new(guint, runs);
    guint first_root = 0;

    for (guint i = 0; i < runs; i++)
        parents[i] = i;
    for (guint i = 0; i < launches->len; i++) {
        const GPtrArray *ranks = ((const struct mpi_launch *)launches->pdata[i])->ranks;
        guint root = find_root(parents, ((const struct process *)ranks->pdata[0])->run % runs);

        for (guint j = 1; j < ranks->len; j++)
            parents[find_root(parents, ((const struct process *)ranks->pdata[j])->run % runs)] =
                root;
    }
    for (guint i = 0; i < launches->len; i++) {
        const GPtrArray *ranks = ((const struct mpi_launch *)launches->pdata[i])->ranks;
        guint root = find_root(parents, ((const struct process *)ranks->pdata[0])->run % runs);

        if (i && root != first_root)
            return false;
        first_root = root;
    }
    return true;
}

GPtrArray *mpi_launches__warnings(const GPtrArray *launches, const struct profile *profile)
{
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
    bool merged = profile->runs->len > 1;
    bool mixed_jobs = merged && check_jobs(warnings, profile);

    if (merged && !mixed_jobs && !are_linked(launches, profile))
        g_ptr_array_add(warnings,
                        g_strdup_printf("The files come from %u different MPI launches, whose "
                                        "figures are added up; --launch N picks one.",
                                        launches->len));
    check_launches(warnings, launches);
    if (merged && !mixed_jobs && !launches->len)
        check_labels(warnings, profile);
    return warnings;
}
