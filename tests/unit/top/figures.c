/* What the view shows for a series of snapshots. */
#include "scenes.h"

static void with_flops(struct tally *tally, double flops, double outer_flops)
{
    tally->sized_calls = tally->calls;
    tally->flops = flops;
    tally->outer_flops = outer_flops;
}

TEST(rates_are_of_the_last_interval_and_totals_of_all)
{
    g_autoptr(history_t) history = started_history();
    struct snapshot *scene = scene_at(2);

    with_flops(cast_calls(scene, 10, "7", "dgemm_", 100), 1e9, 1e9);
    play(history, scene);

    /* Indices may differ from one snapshot to the next. */
    scene = scene_at(6);
    cast_calls(scene, 11, "7", "ddot_", 2000);
    with_flops(cast_calls(scene, 10, "7", "dgemm_", 1100), 9e9, 9e9);
    play(history, scene);
    assert_shows(plain(history, VIEW_ROUTINE),
                 "\nddot_ libblas.so.3 0.50 - 500 2.00 s 2.00 s 2,000\n"
                 "dgemm_ libblas.so.3 0.25 2.00 250 1.10 s 1.10 s 1,100\n\n");
    assert_shows(plain(history, VIEW_PROCESS), "\n10 solver ada 7 0.25 2.00 250 1.10 s 1,100\n");
    assert_shows(plain(history, VIEW_JOB), "\n7 ada 2 0 0.75 >2.00 750 3.10 s 3,100\n");
}

TEST(nested_calls_and_workers_count_once)
{
    g_autoptr(history_t) history = started_history();
    struct snapshot *scene = scene_at(1);
    struct thread *thread = cast(scene, 10, "7"), *worker = add_thread(last_cast(scene), 11);
    struct tally *outer =
        add_calls(thread, routine_in(scene->profile, LAPACK, "dgetrf_"), 1, SECOND);

    outer->self_ns = 200 * MILLISECOND;
    with_flops(outer, 5e9, 5e9);
    with_flops(add_calls(thread, blas(scene->profile, "dgemm_"), 8, 100 * MILLISECOND), 4e9, 0);
    worker->worker = true;
    sampled__add(thread__untied(worker, profile__library(scene->profile, BLAS)), SECOND / 2);
    play(history, scene);
    assert_shows(plain(history, VIEW_JOB), "\n7 ada 1 0 ~1.50 5.00 9.00 ~1.50 s 9\n");
    assert_shows(plain(history, VIEW_ROUTINE),
                 "\n(no routine) libblas.so.3 ~0.50 - - ~500 ms - -\n"
                 "dgetrf_ liblapack.so.3 0.20 5.00 1.00 200 ms 1.00 s 1\n");
}

static void play_shed(struct history *history, unsigned seconds, uint64_t calls, int samples)
{
    struct snapshot *scene = scene_at(seconds);

    add_samples(cast_calls(scene, 10, "7", "ddot_", calls), samples);
    for (int i = 0; i < samples; i += 500)
        shed(last_cast(scene), blas(scene->profile, "ddot_"), true);
    cast_calls(scene, 20, "8", "dgemm_", seconds);
    play(history, scene);
}

TEST(a_gap_marks_only_the_intervals_that_it_touches)
{
    g_autoptr(history_t) history = started_history();

    play_shed(history, 2, 200, 500);
    assert_shows(plain(history, VIEW_JOB), "\n7 ada 1 0 ~0.35 - >100 ~700 ms >200\n"
                                           "8 ada 1 0 <0.01 - 1.00 2.00 ms 2\n" LAYOUT_LEGEND);
    play_shed(history, 4, 200, 1000);
    assert_shows(plain(history, VIEW_ROUTINE), "\nddot_ libblas.so.3 ~0.25 - >0 ~1.20 s");
    assert_shows(layout__head(history), "\nShed ddot_\n");
    play_shed(history, 6, 600, 1000);
    assert_shows(plain(history, VIEW_JOB), "\n7 ada 1 0 0.20 - 200 ~1.60 s >600\n");
    assert_shows(layout__head(history), "\nShed nothing\n");
}

TEST(nothing_seen_during_a_stop_is_not_idleness)
{
    g_autoptr(history_t) history = started_history();

    for (unsigned second = 1; second <= 2; second++) {
        struct snapshot *scene = scene_at(second);

        with_flops(cast_calls(scene, 10, "7", "dgemm_", 100), 1e9, 1e9);
        process__add_gap(last_cast(scene), &(struct gap){PROFILE_NONE, PROFILE_NONE, GAP_SUSPENDED,
                                                         false, 0, second * SECOND / 2});
        play(history, scene);
    }
    assert_shows(plain(history, VIEW_ROUTINE),
                 "\ndgemm_ libblas.so.3 ? ? >0 >100 ms >100 ms >100\n");
    assert_shows(plain(history, VIEW_JOB), "\n7 ada 1 0 ? ? >0 >100 ms >100\n");
}

static void play_long_call(struct history *history, unsigned seconds, uint64_t ns, bool open)
{
    struct snapshot *scene = scene_at(seconds);
    struct tally *tally = thread__tally(cast(scene, 10, "7"), blas(scene->profile, "dgemm_"));

    tally->calls = 1;
    tally->in_progress = open;
    tally->missed_calls = !open;
    tally->total_ns = tally->self_ns = ns;
    play(history, scene);
}

TEST(a_call_that_spans_intervals_gives_estimates)
{
    g_autoptr(history_t) history = started_history();

    play_long_call(history, 1, SECOND, true);
    assert_shows(plain(history, VIEW_ROUTINE), " ~1.00 - 1.00 >1.00 s >1.00 s 1\n");
    play_long_call(history, 2, 2 * SECOND, true);
    assert_shows(plain(history, VIEW_ROUTINE), " ~1.00 - 0 >2.00 s >2.00 s 1\n");
    assert_shows(plain(history, VIEW_JOB), " ~1.00 - 0 >2.00 s 1\n");
    play_long_call(history, 3, 0, false);
    assert_shows(plain(history, VIEW_ROUTINE), " ? - 0 ? ? 1\n");

    g_autoptr(history_t) returning = started_history();
    struct snapshot *scene = scene_at(3);
    struct tally *tally =
        add_calls(cast(scene, 10, "7"), blas(scene->profile, "dgemm_"), 1, 3 * SECOND);

    with_flops(tally, 9e9, 9e9);
    tally->flops_ns = 3 * SECOND;
    play_long_call(returning, 2, 2 * SECOND, true);
    play(returning, scene);
    assert_shows(plain(returning, VIEW_ROUTINE), " ~1.00 >3.00 0 ");
}

TEST(an_ended_process_stays_and_its_pid_can_return)
{
    g_autoptr(history_t) history = started_history();
    struct snapshot *scene = scene_at(1);

    cast_calls(scene, 10, NULL, "ddot_", 300);
    last_cast(scene)->running = false;
    play(history, scene);
    scene = scene_at(2);
    cast_calls(scene, 10, NULL, "ddot_", 100);
    last_cast(scene)->from_ns = SECOND;
    play(history, scene);
    assert_shows(plain(history, VIEW_PROCESS), "\n10 solver ada 0.10 - 100 100 ms 100\n"
                                               "10 solver (ended) ada 0.00 - 0 300 ms 300\n");
    assert_shows(plain(history, VIEW_JOB), "\n(none) ada 1 1 0.10 - 100 400 ms 400\n");
    assert_shows(layout__plain(history, &(struct query){VIEW_PROCESS, .only_recent = true}, 200),
                 " 100 ms 100\n\n");
}

TEST(folded_processes_add_to_one_that_has_left)
{
    g_autoptr(history_t) history = started_history();
    struct snapshot *scene = scene_at(1);

    cast_calls(scene, 10, "7", "ddot_", 300);
    play(history, scene);
    scene = scene_at(2);
    for (int i = 0; i < 2; i++) {
        cast_calls(scene, 0, "7", "ddot_", 250);
        last_cast(scene)->running = false;
    }
    play(history, scene);
    assert_shows(plain(history, VIEW_JOB), "\n7 ada 0 3 0.50 - 500 800 ms 800\n");
}

TEST(an_exec_starts_a_new_entry)
{
    g_autoptr(history_t) history = started_history();
    struct snapshot *scene = scene_at(1);

    cast_calls(scene, 10, "7", "ddot_", 300);
    play(history, scene);
    scene = scene_at(2);
    cast_calls(scene, 10, "7", "ddot_", 310);
    last_cast(scene)->running = false;
    cast_calls(scene, 10, "7", "ddot_", 20);
    last_cast(scene)->from_ns = 1500 * MILLISECOND;
    play(history, scene);
    assert_shows(plain(history, VIEW_JOB), "\n7 ada 1 1 0.03 - 30.0 330 ms 330\n");
}

TEST(a_claim_to_another_users_job_has_a_row_of_its_own)
{
    g_autoptr(history_t) history = started_history();
    struct snapshot *scene = scene_at(1);

    cast_calls(scene, 10, "7", "ddot_", 300);
    cast_calls(scene, 11, "7", "ddot_", 20);
    last_cast(scene)->uid = 2002;
    play(history, scene);
    assert_shows(plain(history, VIEW_JOB), " 300 ms 300\n");
}

TEST(a_loss_leaves_lower_bounds_in_the_jobs_that_were_alive)
{
    static const char *const ends[] = {" 100 100 ms 100\n", " >100 >200 ms >200\n",
                                       " 100 >300 ms >300\n"};
    g_autoptr(history_t) history = started_history();

    for (unsigned second = 1; second <= 3; second++) {
        struct snapshot *scene = scene_at(second);

        cast_calls(scene, 10, "7", "ddot_", 100ULL * second);
        scene->health.lost_processes = second > 1;
        play(history, scene);
        assert_shows(plain(history, VIEW_JOB), ends[second - 1]);
    }
}

TEST(endless_short_jobs_take_bounded_room_and_lose_no_call)
{
    g_autoptr(history_t) history = started_history();
    int pid = 1;

    for (unsigned second = 1; second <= 40; second++) {
        struct snapshot *scene = scene_at(second);

        for (int i = 0; i < 50; i++, pid++) {
            g_autofree char *job = g_strdup_printf("%d", i % 2 ? 1 : 1000 + pid);

            cast_calls(scene, i == 1 ? 0 : pid, job, "ddot_", 3);
            last_cast(scene)->running = false;
        }
        play(history, scene);
        assert_in_range(history->entries->len, 50, 2 * HISTORY_ENDED + 100);
    }
    assert_shows(plain(history, VIEW_ROUTINE), " 0.15 - 150 6.00 s 6.00 s 6,000\n");
    assert_shows(plain(history, VIEW_JOB), "\n1 ada 0 1000 0.07 - 75.0 3.00 s 3,000\n");
    assert_shows(plain(history, VIEW_JOB), "\n(earlier jobs) ");
}

TEST(the_head_gives_costs_of_the_interval_and_losses)
{
    g_autoptr(history_t) history = started_history();

    for (unsigned i = 1; i <= 2; i++) {
        struct snapshot *scene = scene_at(3721 + 2 * i);

        cast(scene, 10, "7");
        last_cast(scene)->overhead_ns = 10 * MILLISECOND * i;
        first_run(scene->profile)->costs.loader_cpu_ns = 4 * MILLISECOND * i;
        scene->health =
            (struct health){.probes = 1234, .lost_events = 5, .outside_ns = 2 * MILLISECOND * i};
        play(history, scene);
    }
    assert_shows(layout__head(history), "\nTop 1:02:05, 1 process on node7: ./solver\n"
                                        "Cost 1,234 probes; of one core, ~0.50% in the jobs and "
                                        "0.20% in peak-bpf, ~0.10% elsewhere\n"
                                        "Shed nothing; lost events: 5\n");
}

TEST(names_stay_text_at_every_width)
{
    const char *name = "\033[2J%s\n\xff\xe8\xa8\x88\xe7\xae\x97 and more, much more";
    g_autoptr(history_t) history = history__new();
    struct snapshot *scene = scene_at(1);
    uint32_t routine = routine_in(scene->profile, name, name);

    add_calls(cast(scene, 10, name), routine, 1, 1);
    shed(last_cast(scene), routine, true);

    char **labels[] = {&last_cast(scene)->comm, &last_cast(scene)->user,
                       &first_run(scene->profile)->subject};
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        g_free(*labels[i]);
        *labels[i] = g_strdup(name);
    }
    play(history, scene);
    for (int i = 0; i < 100 * VIEWS; i++) {
        g_autofree char *text =
            layout__plain(history, &(struct query){.view = i % VIEWS}, i / VIEWS);
        g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

        assert_true(g_utf8_validate(text, -1, NULL));
        assert_null(strchr(text, '\033'));
        assert_in_range(g_strv_length(lines), LAYOUT_HEAD_LINES + 4, LAYOUT_HEAD_LINES + 5);
        if (i / VIEWS >= 40)
            assert_in_range(g_utf8_strlen(lines[LAYOUT_HEAD_LINES + 1], -1), 1, i / VIEWS);
    }
    assert_shows(plain(history, VIEW_PROCESS), "\n10 \\x1b[2J%s\\x0a\\xff");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rates_are_of_the_last_interval_and_totals_of_all),
        cmocka_unit_test(nested_calls_and_workers_count_once),
        cmocka_unit_test(a_gap_marks_only_the_intervals_that_it_touches),
        cmocka_unit_test(nothing_seen_during_a_stop_is_not_idleness),
        cmocka_unit_test(a_call_that_spans_intervals_gives_estimates),
        cmocka_unit_test(an_ended_process_stays_and_its_pid_can_return),
        cmocka_unit_test(folded_processes_add_to_one_that_has_left),
        cmocka_unit_test(an_exec_starts_a_new_entry),
        cmocka_unit_test(a_claim_to_another_users_job_has_a_row_of_its_own),
        cmocka_unit_test(a_loss_leaves_lower_bounds_in_the_jobs_that_were_alive),
        cmocka_unit_test(endless_short_jobs_take_bounded_room_and_lose_no_call),
        cmocka_unit_test(the_head_gives_costs_of_the_interval_and_losses),
        cmocka_unit_test(names_stay_text_at_every_width),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
