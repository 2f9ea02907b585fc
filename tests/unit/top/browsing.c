/* Selecting, sorting and drilling down. */
#include "scenes.h"

struct stage {
    struct history *history;
    struct browser *browser;
};

/* Job 9 has processes 10 and 11, and job 10 has process 20, whose calls are `calls`. */
static void play_jobs(struct stage *stage, unsigned seconds, uint64_t calls)
{
    struct snapshot *scene = scene_at(seconds);

    cast_calls(scene, 10, "9", "dgemm_", 100ULL * seconds);
    cast_calls(scene, 11, "9", "ddot_", 50ULL * seconds);
    cast_calls(scene, 20, "10", "ddot_", calls);
    play(stage->history, scene);
    browser__refresh(stage->browser);
}

static int set_up(void **state)
{
    struct stage *stage = *state = g_new(struct stage, 1);

    stage->history = started_history();
    stage->browser = browser__new(stage->history, VIEW_JOB, SORT_CORES);
    play_jobs(stage, 1, 900);
    return 0;
}

static int tear_down(void **state)
{
    struct stage *stage = *state;

    browser__free(stage->browser);
    history__free(stage->history);
    g_free(stage);
    return 0;
}

/* `expected` is the caption, and then the first and last word of each row, with * if selected. */
static void assert_view(const struct stage *stage, unsigned height, const char *expected)
{
    int selected;
    g_autofree char *text = browser__text(stage->browser, 80, height, &selected);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) found = g_string_new(lines[0]);

    for (int i = 2; *lines[i]; i++) {
        const char *line = g_strchug(lines[i]);

        g_string_append_printf(found, " | %s%.*s%s", i - 2 == selected ? "*" : "",
                               (int)strcspn(line, " "), line, strrchr(line, ' '));
    }
    assert_string_equal(found->str, expected);
}

static void after(const struct stage *stage, enum action action, const char *expected)
{
    browser__act(stage->browser, action);
    assert_view(stage, 10, expected);
}

static void drills_from_a_job_to_routines_and_back(void **state)
{
    after(*state, ACTION_DOWN, "Jobs, by cores | 10 900 | *9 150");
    after(*state, ACTION_OPEN, "Processes of job 9, by cores | *10 100 | 11 50");
    after(*state, ACTION_LAST, "Processes of job 9, by cores | 10 100 | *11 50");
    after(*state, ACTION_OPEN, "Routines of pid 11 (solver) of job 9, by cores | *ddot_ 50");
    after(*state, ACTION_OPEN, "Routines of pid 11 (solver) of job 9, by cores | *ddot_ 50");
    after(*state, ACTION_BACK, "Processes of job 9, by cores | 10 100 | *11 50");
    after(*state, ACTION_BACK, "Jobs, by cores | 10 900 | *9 150");
    after(*state, ACTION_BACK, "Jobs, by cores | 10 900 | *9 150");
    after(*state, ACTION_OPEN_ROUTINES, "Routines of job 9, by cores | *dgemm_ 100 | ddot_ 50");
}

static void drills_from_a_routine_to_its_processes(void **state)
{
    after(*state, ACTION_ROUTINES, "Routines, by cores | *ddot_ 950 | dgemm_ 100");
    after(*state, ACTION_OPEN, "Processes with ddot_ in libblas.so.3, by cores | *20 900 | 11 50");
    after(*state, ACTION_PROCESSES, "Processes, by cores | *20 900 | 10 100 | 11 50");
}

static void sorts_by_each_column(void **state)
{
    play_jobs(*state, 2, 901);
    assert_view(*state, 10, "Jobs, by cores | *9 300 | 10 901");
    after(*state, ACTION_NEXT_SORT, "Jobs, by gflops | *10 901 | 9 300");
    after(*state, ACTION_NEXT_SORT, "Jobs, by rate | *9 300 | 10 901");
    after(*state, ACTION_NEXT_SORT, "Jobs, by time | *10 901 | 9 300");
    after(*state, ACTION_NEXT_SORT, "Jobs, by calls | *10 901 | 9 300");
    after(*state, ACTION_NEXT_SORT, "Jobs, by name | *9 300 | 10 901");
    after(*state, ACTION_REVERSE, "Jobs, by name, reversed | *10 901 | 9 300");
    after(*state, ACTION_PREVIOUS_SORT, "Jobs, by calls | *10 901 | 9 300");
}

static void the_selection_follows_its_row_and_stays_in_sight(void **state)
{
    struct stage *stage = *state;

    browser__act(stage->browser, ACTION_PROCESSES);
    browser__act(stage->browser, ACTION_UP);
    assert_view(stage, 2, "Processes, by cores (1-2 of 3) | *20 900 | 10 100");
    play_jobs(stage, 2, 901);
    assert_view(stage, 2, "Processes, by cores (2-3 of 3) | 11 100 | *20 901");
    browser__act(stage->browser, ACTION_PAGE_UP);
    assert_view(stage, 1, "Processes, by cores (1-1 of 3) | *10 200");
}

TEST(every_action_works_on_an_empty_view)
{
    g_autoptr(history_t) history = history__new();
    struct browser *browser = browser__new(history, VIEW_JOB, SORT_CORES);

    for (enum action action = 0; action <= ACTION_REVERSE; action++) {
        int selected;

        browser__act(browser, action);
        assert_shows(browser__text(browser, 80, 10, &selected), "\nNo ");
        assert_int_equal(selected, -1);
    }
    browser__free(browser);
}

#define STAGED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STAGED(drills_from_a_job_to_routines_and_back),
        STAGED(drills_from_a_routine_to_its_processes),
        STAGED(sorts_by_each_column),
        STAGED(the_selection_follows_its_row_and_stays_in_sight),
        cmocka_unit_test(every_action_works_on_an_empty_view),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
