#include "advice/views.h"

#include "profile/pack.h"

static void survey_libraries(struct views *views)
{
    const struct profile *profile = views->whole->profile;
    g_autoptr(GHashTable) programs = g_hash_table_new(g_str_hash, g_str_equal);

    views->libraries = g_new0(struct library_facts, profile->libraries->len + 1);
    for (guint i = 0; i < profile->processes->len; i++) {
        const struct process *process = profile->processes->pdata[i];
        g_autoptr(GArray) listed = process__list_details(process, DETAIL_MAPPED_LIBRARY);

        if (process->executable)
            g_hash_table_add(programs, process->executable);
        for (guint j = 0; j < listed->len; j++) {
            const struct mapped_library *mapped = &g_array_index(listed, struct mapped_library, j);
            struct library_facts *facts = &views->libraries[mapped->library];

            facts->has_targets = true;
            g_strlcpy(facts->implementation, mapped->implementation, sizeof(facts->implementation));
        }
    }
    for (guint i = 0; i < profile->routines->len; i++)
        views->libraries[((struct routine *)profile->routines->pdata[i])->library].has_targets =
            true;
    for (guint i = 0; i < profile->libraries->len; i++)
        views->libraries[i].is_program =
            g_hash_table_contains(programs, profile->libraries->pdata[i]);
}

struct views *views__new(const struct summary *whole)
{
    struct views *views = g_new0(struct views, 1);

    views->whole = whole;
    views->rows = summary__rows_by_routine(whole);
    views->breakdown = breakdown__new(whole);
    views->mpi = mpi_summary__new(whole);
    views->ranks = g_hash_table_new(NULL, NULL);
    for (guint i = 0; views->mpi && i < views->mpi->ranks->len; i++) {
        struct mpi_rank_summary *rank =
            &g_array_index(views->mpi->ranks, struct mpi_rank_summary, i);

        g_hash_table_insert(views->ranks, (void *)rank->process, rank);
    }
    survey_libraries(views);
    return views;
}

void views__free(struct views *views)
{
    g_hash_table_unref(views->ranks);
    g_clear_pointer(&views->mpi, mpi_summary__free);
    breakdown__free(views->breakdown);
    g_free(views->libraries);
    g_free(views->rows);
    g_free(views);
}

bool views__is_own(const struct views *views, const struct place *place)
{
    return place->library == PROFILE_NONE || views->libraries[place->library].is_program ||
           !views->libraries[place->library].has_targets;
}
