/* From snapshots to the text of the metrics. */
#include "monitor/ledger.h"
#include "snapshots.h"

#include <math.h>

#define LIMIT 2000
#define DGEMM "routine=\"dgemm_\""
#define OVERFLOW "\"(overflow)\""

static struct series *series;
static struct ledger *ledger;
static uint64_t generation;
static GBytes *page;
static char **lines;

static int open_ledger(void **state __attribute__((unused)))
{
    series = series__new(LIMIT);
    ledger = ledger__new(series);
    generation = 0;
    return 0;
}

static int close_ledger(void **state __attribute__((unused)))
{
    ledger__free(ledger);
    series__free(series);
    g_clear_pointer(&page, g_bytes_unref);
    g_clear_pointer(&lines, g_strfreev);
    return 0;
}

static void read_page(uint64_t seen)
{
    g_autoptr(GBytes) bytes = exposition__text(page, seen);
    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));

    assert_true(g_utf8_validate(text, -1, NULL));
    g_strfreev(lines);
    lines = g_strsplit(g_strchomp(text), "\n", 0);
}

/* Frees the snapshot. */
static void book(struct snapshot *snapshot)
{
    struct exposition *exposition = exposition__new(++generation);

    ledger__add(ledger, snapshot, generation);
    snapshot__free(snapshot);
    series__write(series, exposition);
    g_bytes_unref(page);
    page = exposition__finish(exposition, 0);
    read_page(EVERY_GENERATION);
}

/* The sum of the metric's series whose labels hold `part`; NAN if there is none. */
static double sum(const char *name, const char *part)
{
    double total = NAN;

    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, name) && (*line)[strlen(name)] == '{' && strstr(*line, part))
            total = (isnan(total) ? 0 : total) + g_ascii_strtod(strrchr(*line, ' '), NULL);
    return total;
}

#define assert_sum(name, part, expected)                                                           \
    do {                                                                                           \
        if (!(fabs(sum(name, part) - (expected)) < 1e-9))                                          \
            fail_msg("%s{%s} is %.12g, not %g", name, part, sum(name, part), (double)(expected));  \
    } while (0)

#define assert_gone(part) assert_true(isnan(sum("peak_library_info", part)))

TEST(each_call_counts_once)
{
    struct snapshot *snapshot = snapshot_at(10);

    call(snapshot, running(snapshot, 1, "7", "ada", 0), "dgemm_", 100);
    call(snapshot, ended(snapshot, 2, "7", "ada", 1), "dgemm_", 20);
    book(snapshot);
    assert_sum("peak_calls_total",
               "{jobid=\"7\",user=\"ada\",executable=\"/bin/solver\",library=\"" BLAS
               "\",implementation=\"reference\",group=\"BLAS\"," DGEMM "}",
               120);
    assert_sum("peak_program_processes", "", 1);

    snapshot = snapshot_at(20);
    call(snapshot, ended(snapshot, 1, "7", "ada", 0), "dgemm_", 150);
    call(snapshot, running(snapshot, 1, "7", "ada", 19), "dgemm_", 3); /* the pid again */
    call(snapshot, running(snapshot, 3, "7", "bob", 15), "dgemm_", 5);
    book(snapshot);
    assert_sum("peak_calls_total", "ada", 173);
    assert_sum("peak_calls_total", "bob", 5);
    assert_sum("peak_call_seconds_total", "ada", 0.173);
    assert_sum("peak_library_seconds_total", "ada", 0.173);
    assert_sum("peak_run_seconds_total", "ada", 20 + 9 + 1);
}

TEST(time_that_is_taken_back_is_waited_for)
{
    static const double open_s[] = {4, 1, 3, 6}, shown_s[] = {4, 4, 4, 6};

    for (int i = 0; i < 4; i++) {
        struct snapshot *snapshot = snapshot_at(10 + i);

        call(snapshot, running(snapshot, 1, "7", "ada", 0), "dgemm_", 1)->total_ns =
            (uint64_t)(open_s[i] * SECOND);
        book(snapshot);
        assert_sum("peak_call_seconds_total", DGEMM, shown_s[i]);
    }
}

TEST(buckets_are_cumulative_and_bound_their_calls)
{
    struct snapshot *snapshot = snapshot_at(10);
    struct tally *tally = call(snapshot, running(snapshot, 1, "7", "ada", 0), "dgemm_", 32);
    unsigned seen = 0;

    for (int bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++)
        tally->histogram[bucket] = 1;
    book(snapshot);
    for (char **line = lines; *line; line++) {
        const char *bound = strstr(*line, ",le=\"");

        if (!bound || strstr(bound, "Inf"))
            continue;

        /* The first of the calls is below 128 ns, and each is twice as long as the one before. */
        double calls = log2(g_ascii_strtod(bound + strlen(",le=\""), NULL) / 128e-9) + 1;
        assert_float_equal(g_ascii_strtod(strrchr(*line, ' '), NULL), calls, 1e-5);
        seen++;
    }
    assert_int_equal(seen, LATENCY_BUCKETS - 1);
    assert_sum("peak_call_duration_seconds_bucket", "+Inf", 32);
    assert_sum("peak_call_duration_seconds_count", "", 32);
    assert_sum("peak_call_duration_seconds_sum", "", 0.032);
}

TEST(flops_and_bytes_appear_where_they_are_known)
{
    struct snapshot *snapshot = snapshot_at(10);
    struct process *process = running(snapshot, 1, "7", "ada", 0);
    struct tally *tally = call(snapshot, process, "dgemm_", 10);

    tally->sized_calls = 8;
    tally->flops = 4e15;
    tally->outer_flops = 1e15;
    tally = call(snapshot, process, "MPI_Send", 2);
    tally->sized_calls = 2;
    tally->bytes = 4096;
    book(snapshot);
    assert_sum("peak_flops_total", "", 4e15);
    assert_sum("peak_program_flops_total", "", 1e15);
    assert_sum("peak_unsized_calls_total", "", 2);
    assert_sum("peak_mpi_bytes_total", "MPI_Send", 4096);
    assert_true(isnan(sum("peak_flops_total", "MPI_Send")));
    assert_true(isnan(sum("peak_mpi_bytes_total", DGEMM)));
}

TEST(gaps_count_in_processes_that_were_never_seen_to_call)
{
    struct snapshot *snapshot = snapshot_at(10);
    struct process *unseen = ended(snapshot, 1, "7", "ada", 6);
    struct process *caller = running(snapshot, 2, "7", "ada", 0);

    add_samples(call(snapshot, caller, "dgemm_", 10), 30);
    call(snapshot, caller, "ddot_", 10);
    shed(caller, blas(snapshot->profile, "dgemm_"), true);
    shed(unseen, blas(snapshot->profile, "dgemm_"), true);
    process__add_gap(caller, &(struct gap){PROFILE_NONE, PROFILE_NONE, GAP_SUSPENDED, false,
                                           5 * SECOND, SECOND});
    book(snapshot);
    assert_sum("peak_call_observed_seconds_total", DGEMM, 14);
    assert_sum("peak_call_uncounted_seconds_total", DGEMM, 2 + 2 + 1);
    assert_sum("peak_call_unsampled_seconds_total", DGEMM, 1);
    assert_sum("peak_call_uncounted_seconds_total", "ddot_", 1);
    assert_sum("peak_library_uncounted_seconds_total", "", 5);
    assert_sum("peak_call_seconds_total", DGEMM, 0.04);
    assert_sum("peak_call_sampled_seconds_total", DGEMM, 0.03);

    snapshot = snapshot_at(20);
    shed(running(snapshot, 2, "7", "ada", 0), blas(snapshot->profile, "dgemm_"), true);
    book(snapshot);
    assert_sum("peak_call_observed_seconds_total", DGEMM, 24);
    assert_sum("peak_call_uncounted_seconds_total", DGEMM, 5);
}

TEST(a_reader_meets_each_counter_at_zero)
{
    for (int round = 1; round <= 2; round++) {
        struct snapshot *snapshot = snapshot_at(10 * round);
        struct process *process = running(snapshot, 1, "7", "ada", 0);

        call(snapshot, process, "ddot_", 5ULL * round);
        if (round == 2)
            call(snapshot, process, "dgemm_", 12345);
        book(snapshot);
    }
    read_page(1);
    assert_sum("peak_calls_total", "ddot_", 10);
    assert_sum("peak_calls_total", DGEMM, 0);
    read_page(0);
    assert_sum("peak_calls_total", "", 0);
    assert_sum("peak_library_info", "", 1);
    read_page(2);
    assert_sum("peak_calls_total", DGEMM, 12345);
}

/* Job 8 goes on with no numerical process, and pid 3 idles outside any job. */
static void book_idleness(double seconds, uint64_t calls_outside)
{
    struct snapshot *snapshot = snapshot_at(seconds);

    snapshot__add_job(snapshot, "8", EVERY_USER);
    call(snapshot, running(snapshot, 3, NULL, "cy", 0), "dgemm_", calls_outside);
    book(snapshot);
}

TEST(finished_jobs_and_idle_work_stay_five_minutes)
{
    struct snapshot *snapshot = snapshot_at(10);

    call(snapshot, ended(snapshot, 1, "7", "ada", 0), "dgemm_", 1);
    call(snapshot, ended(snapshot, 2, "8", "bob", 0), "dgemm_", 2);
    call(snapshot, running(snapshot, 3, NULL, "cy", 0), "dgemm_", 4);
    book(snapshot);
    book_idleness(20, 4); /* job 7 has ended */
    book_idleness(309, 4);
    assert_sum("peak_calls_total", "", 7);
    book_idleness(319, 4);
    assert_gone("cy");
    assert_sum("peak_calls_total", "ada", 1);
    book_idleness(321, 4);
    assert_gone("ada");
    book_idleness(600, 9);
    assert_sum("peak_calls_total", "bob", 2);
    assert_sum("peak_calls_total", "jobid=\"\"", 5);
    book(snapshot_at(610));
    book(snapshot_at(911));
    assert_gone("");
    assert_int_equal(series__count(series), 0);
}

TEST(a_claim_keeps_only_its_own_users_series)
{
    struct snapshot *snapshot = snapshot_at(10);

    call(snapshot, ended(snapshot, 1, "8", "ada", 0), "dgemm_", 1);
    call(snapshot, ended(snapshot, 2, "8", "eve", 0), "dgemm_", 2);
    book(snapshot);
    for (int seconds = 20; seconds <= 420; seconds += 400) {
        snapshot = snapshot_at(seconds);
        snapshot__add_job(snapshot, "8", FIRST_UID + 'e');
        book(snapshot);
    }
    assert_gone("ada");
    assert_sum("peak_calls_total", "eve", 2);
}

TEST(one_path_can_hold_different_libraries)
{
    static const char *const makers[] = {"OpenBLAS", "BLIS", "MKL"};
    struct snapshot *snapshot = snapshot_at(10);
    struct process *process = NULL;

    for (int i = 0; i < 3; i++) {
        process = bare(snapshot, 2 - i, makers[i], "ada", 0);
        process->running = false;
        map_blas(snapshot, process, makers[i]);
        call(snapshot, process, "dgemm_", 1U << i);
    }
    map_blas(snapshot, process, "BLIS"); /* the folded one */
    book(snapshot);
    assert_sum("peak_calls_total", "implementation=\"OpenBLAS\"", 1);
    assert_sum("peak_calls_total", "implementation=\"BLIS\"", 2);
    assert_sum("peak_calls_total", "implementation=\"unknown\"", 4);
}

TEST(a_loss_is_uncounted_time_in_every_job_that_may_have_been_alive)
{
    for (int seconds = 10; seconds <= 120; seconds += 10) {
        struct snapshot *snapshot = snapshot_at(seconds);

        snapshot->health.lost_events = seconds >= 30;
        snapshot__add_job(snapshot, "waiting", EVERY_USER);
        if (seconds == 10) {
            call(snapshot, ended(snapshot, 1, "over", "ada", 9), "dgemm_", 1);
            call(snapshot, ended(snapshot, 2, "waiting", "ada", 9), "dgemm_", 1);
        } else if (seconds == 40) {
            call(snapshot, ended(snapshot, 3, "soon", "ada", 39), "dgemm_", 1);
        } else if (seconds == 120) {
            call(snapshot, ended(snapshot, 4, "waiting", "bob", 119), "ddot_", 1);
            call(snapshot, ended(snapshot, 5, "later", "ada", 119), "dgemm_", 1);
        }
        book(snapshot);
    }
    assert_sum("peak_call_uncounted_seconds_total", "\"over\"", 0);
    assert_sum("peak_call_uncounted_seconds_total", "\"later\"", 0);
    assert_sum("peak_call_uncounted_seconds_total", "\"soon\"", 10);
    assert_sum("peak_call_uncounted_seconds_total", "\"waiting\",user=\"ada", 10);
    assert_sum("peak_call_observed_seconds_total", "\"waiting\",user=\"ada", 11);
    assert_sum("peak_library_unsampled_seconds_total", "bob", 10);
}

TEST(a_gap_shows_without_a_library)
{
    struct snapshot *snapshot = snapshot_at(10);

    process__add_gap(bare(snapshot, 1, "7", "ada", 0),
                     &(struct gap){PROFILE_NONE, PROFILE_NONE, GAP_TABLE_FULL, false, 0, SECOND});
    book(snapshot);
    assert_sum("peak_library_uncounted_seconds_total", "library=\"(unknown)\"", 1);
}

TEST(one_user_cannot_crowd_out_another)
{
    struct snapshot *snapshot = snapshot_at(10);

    for (int i = 1; i <= 3000; i++) {
        g_autofree char *job = g_strdup_printf("%d", i <= 1000 ? 0 : i);
        struct process *process = ended(snapshot, i, job, "eve", 0);

        g_free(process->executable);
        process->executable = g_strdup_printf("/tmp/%d", i);
        call(snapshot, process, "dgemm_", 1);
    }
    call(snapshot, ended(snapshot, 5000, "7", "ada", 0), "dgemm_", 11);
    book(snapshot);
    assert_in_range(series__count(series), LIMIT / 3, LIMIT * 0.55);
    assert_sum("peak_calls_total", "user=\"eve\"", 3000);
    assert_sum("peak_calls_total", "jobid=\"0\"", 1000);
    assert_true(sum("peak_calls_total", "jobid=" OVERFLOW) > 1000);
    assert_sum("peak_calls_total", "user=\"ada\",executable=\"/bin/solver\"", 11);
    assert_true(isnan(sum("peak_calls_total", "user=\"ada\",executable=" OVERFLOW)));
}

TEST(labels_stay_text)
{
    g_autofree char *long_path = g_strnfill(5000, 'x');
    g_autofree char *odd = exposition__label("a", "q\"} 1\n\\\xff");
    g_autofree char *cut = exposition__label("a", long_path);

    assert_string_equal(odd, "a=\"q\\\"} 1\\\\x0a\\\\\\\\xff\"");
    assert_in_range(strlen(cut), 100, 256);
}

/* Returns each series with its value, having checked it against the page before. */
static GHashTable *check_page(GHashTable *before, double *new_calls)
{
    GHashTable *now = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    for (char **line = lines; *line; line++) {
        if (**line == '#')
            continue;

        char *name = g_strndup(*line, strrchr(*line, ' ') - *line);
        double value = g_ascii_strtod(strrchr(*line, ' '), NULL);
        const double *old = g_hash_table_lookup(before, name);

        if (old && !g_str_has_prefix(name, "peak_program_processes"))
            assert_true(value >= *old);
        if (g_str_has_prefix(name, "peak_calls_total"))
            *new_calls += value - (old ? *old : 0);
        assert_true(g_hash_table_insert(now, name, g_memdup2(&value, sizeof(value))));
    }
    assert_in_range(g_hash_table_size(now), 0, LIMIT);
    g_hash_table_unref(before);
    return now;
}

TEST(counters_are_bounded_never_fall_and_lose_no_call)
{
    enum {
        SLOTS = 60
    };
    static const char *const odd[] = {"(overflow)", "\x01", "\\x01", "a\"b"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    int kinds[SLOTS] = {0}, from[SLOTS] = {0};
    double made = 0, counted = 0;

    for (int round = 1; round <= 60; round++) {
        struct snapshot *snapshot = snapshot_at(round * 60);

        for (int slot = 0; slot < SLOTS; slot++) {
            int kind = kinds[slot] = kinds[slot] ?: g_rand_int_range(random, 1, 4000);
            g_autofree char *job = g_strdup_printf("%d", kind % 97);
            g_autofree char *user = g_strdup_printf("u%d", kind % 31);
            g_autofree char *routine = g_strdup_printf("r%d", kind % 5);
            struct process *process =
                running(snapshot, slot + 1, kind % 9 ? job : odd[kind % 4], user, from[slot] * 60);

            if (kind % 7 == 0) {
                g_free(process->executable);
                process->executable = g_strdup(odd[slot % 4]);
            }
            call(snapshot, process, routine, round - from[slot])->total_ns = g_rand_int(random);
            made++;
            if (g_rand_int_range(random, 0, 8) == 0) {
                process->running = false;
                kinds[slot] = 0;
                from[slot] = round;
            }
        }
        book(snapshot);
        values = check_page(values, &counted);
        assert_int_equal(counted, made);
    }
    assert_true(sum("peak_calls_total", "user=" OVERFLOW) > 0);
}

#define WITH_LEDGER(test) cmocka_unit_test_setup_teardown(test, open_ledger, close_ledger)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_LEDGER(each_call_counts_once),
        WITH_LEDGER(time_that_is_taken_back_is_waited_for),
        WITH_LEDGER(buckets_are_cumulative_and_bound_their_calls),
        WITH_LEDGER(flops_and_bytes_appear_where_they_are_known),
        WITH_LEDGER(gaps_count_in_processes_that_were_never_seen_to_call),
        WITH_LEDGER(a_reader_meets_each_counter_at_zero),
        WITH_LEDGER(finished_jobs_and_idle_work_stay_five_minutes),
        WITH_LEDGER(a_claim_keeps_only_its_own_users_series),
        WITH_LEDGER(one_path_can_hold_different_libraries),
        WITH_LEDGER(a_loss_is_uncounted_time_in_every_job_that_may_have_been_alive),
        WITH_LEDGER(a_gap_shows_without_a_library),
        WITH_LEDGER(one_user_cannot_crowd_out_another),
        cmocka_unit_test(labels_stay_text),
        WITH_LEDGER(counters_are_bounded_never_fall_and_lose_no_call),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
