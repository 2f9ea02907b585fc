#include "profile/mpi_notes.h"

#include "base/text.h"
#include "profile/mpi_rank.h"

#include <inttypes.h>

#define NAMED_SENDS 3

/* NULL if the gaps are in more than one routine. */
static const struct routine *routine_of(const struct mpi_summary *summary,
                                        const struct gap_group *group)
{
    uint32_t index = group->gap.routine;

    return index == PROFILE_NONE ? NULL : summary->whole->profile->routines->pdata[index];
}

static void note_missed_sends(GPtrArray *notes, const struct mpi_summary *summary,
                              const struct gaps *gaps)
{
    const GPtrArray *groups = gaps__groups(gaps);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) names = g_string_new(NULL);

    for (guint i = 0; i < groups->len; i++) {
        const struct routine *routine = routine_of(summary, groups->pdata[i]);

        if (routine && routine__is_mpi(routine) && mpi_call__sends(routine->name) &&
            g_hash_table_add(seen, routine->name) && g_hash_table_size(seen) <= NAMED_SENDS)
            text__add_item(names, routine->name);
    }
    if (g_hash_table_size(seen) > NAMED_SENDS)
        g_string_append(names, " and others");
    g_ptr_array_add(notes, g_strdup_printf("Some calls of %s were not counted, so the messages and "
                                           "bytes between ranks are lower bounds, and pairs may "
                                           "be missing.%s",
                                           names->len ? names->str : "MPI",
                                           names->len ? " --exact counts them all." : ""));
}

static bool missed_completions(const struct mpi_summary *summary, const struct gaps *gaps)
{
    const GPtrArray *groups = gaps__groups(gaps);

    for (guint i = 0; i < groups->len; i++) {
        const struct routine *routine = routine_of(summary, groups->pdata[i]);

        if (routine && (g_str_has_prefix(routine->name, "MPI_Test") ||
                        g_str_has_prefix(routine->name, "MPI_Wait")))
            return true;
    }
    return false;
}

static void note_unsized(GPtrArray *notes, const struct mpi_summary *summary,
                         const struct gaps *gaps)
{
    bool shed = missed_completions(summary, gaps);

    g_ptr_array_add(
        notes,
        g_strdup_printf(
            "For %" PRIu64 " of the calls the size is unknown, as it is "
            "for a receive that %signores its status; so sums of bytes are lower bounds.%s",
            summary->unsized.calls.value, shed ? "a shed test or wait completes, or that " : "",
            shed ? " --exact sheds nothing." : ""));
}

GPtrArray *mpi_notes__compose(const struct mpi_summary *summary, const struct gaps *gaps)
{
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
    const struct mpi_totals *totals = &summary->totals;
    bool threaded = false;

    if (!summary->all_targeted)
        g_ptr_array_add(notes, g_strdup("Only some MPI routines were targets, so sums over MPI are "
                                        "lower bounds; -g MPI profiles them all."));
    else if (summary->sent.calls.quality != QUALITY_EXACT)
        note_missed_sends(notes, summary, gaps);
    if (summary->unpaired.calls.value)
        g_ptr_array_add(notes, g_strdup_printf("For %" PRIu64 " of the messages the world rank of "
                                               "the sender or receiver is unknown. They are in no "
                                               "pair, so their senders' pairs are lower bounds.",
                                               summary->unpaired.calls.value));
    if (summary->unsized.calls.value)
        note_unsized(notes, summary, gaps);
    if (summary->overflow.calls.value)
        g_ptr_array_add(notes, g_strdup_printf("The table of sizes, partners and regions was full "
                                               "for %" PRIu64 " of the calls. They are in the "
                                               "totals, but in no size or region.",
                                               summary->overflow.calls.value));
    for (guint i = 0; i < summary->ranks->len; i++) {
        const struct mpi_rank_summary *rank =
            &g_array_index(summary->ranks, struct mpi_rank_summary, i);

        threaded |= rank->span_ns > rank->wall_ns;
    }
    if (threaded)
        g_ptr_array_add(notes, g_strdup("Several threads of a rank called MPI. Their times are "
                                        "added up, and shares are of the time of those threads."));
    if (totals->wall_ns.ranks > totals->wall_ns.singles)
        g_ptr_array_add(notes, g_strdup_printf("%" PRIu64 " brief ranks were kept only as a sum, "
                                               "and count in totals and means alone.",
                                               totals->wall_ns.ranks - totals->wall_ns.singles));
    return notes;
}
