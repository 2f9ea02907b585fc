/* The JSON report, parsed back. */
#include "print.h"
#include "profile/detailed.h"
#include "profile/store.h"

#include <jansson.h>
#include <math.h>

static json_t *parse(const struct profile *profile)
{
    g_autofree char *text = print(profile, "json");
    json_t *report = json_loads(text, JSON_REJECT_DUPLICATES, NULL);

    assert_non_null(report);
    assert_true(g_str_is_ascii(text));
    assert_true(widest_line(g_strdelimit(text, "\x7f", ' ')) > 0); /* terminals ignore DEL */
    return report;
}

/* A path is keys and indexes, with dots between them. */
static json_t *at(json_t *value, const char *path)
{
    g_auto(GStrv) steps = g_strsplit(path, ".", 0);

    for (char **step = steps; *step; step++)
        value = json_is_array(value) ? json_array_get(value, strtoul(*step, NULL, 10))
                                     : json_object_get(value, *step);
    if (!value)
        fail_msg("there is no %s", path);
    return value;
}

/* `members` is the inside of a JSON object, with single quotes and with paths as its keys. */
static void expect(json_t *report, const char *path, const char *members)
{
    g_autofree char *text = g_strdelimit(g_strconcat("{", members, "}", NULL), "'", '"');
    json_auto_t *expected = json_loads(text, 0, NULL);
    const char *key;
    json_t *value;

    assert_non_null(expected);
    json_object_foreach(expected, key, value)
    {
        json_t *found = at(at(report, path), key);
        g_autofree char *shown = json_dumps(found, JSON_ENCODE_ANY);

        if (!json_equal(found, value))
            fail_msg("%s.%s is %s", path, key, shown);
    }
}

TEST(the_fields_that_scripts_rely_on_are_there)
{
    static const char *const rows[] = {"routines.0", "processes.0.routines.0",
                                       "processes.0.threads.0.routines.0"};
    AUTO_PROFILE profile = example("node1");
    struct process *process = add_process(profile, 10);
    struct tally *tally = add_calls(add_thread(process, 11), blas(profile, "dgemm_"), 2, SECOND);

    add_calls(add_thread(process, 11), tally->routine, 1, 3 * SECOND)->self_ns = 4 * SECOND;
    tally->histogram[1] = 3;
    process->rank = 0;
    process->job = g_strdup("77");
    process->overhead_ns = SECOND / 2;

    json_auto_t *report = parse(profile);
    expect(report, "", "'wall_s':10.0, 'overhead_s':0.5, 'outside_share':0.6, 'mpi.pairs':null");
    expect(report, "processes.0",
           "'pid':10, 'comm':'solver', 'host':'node1', 'rank':0, 'job':'77', 'threads.0.tid':11");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        expect(report, rows[i],
               "'name':'dgemm_', 'library':'" BLAS "', 'calls':3, 'total_s':5.0, 'self_s':4.0,"
               "'min_s':1.0, 'max_s':3.0, 'complete':true, 'flops':null, 'bytes':null,"
               "'total_quality':'exact', 'total_error_s':0.0, 'share':0.5,"
               "'histogram':[{'from_s':128e-9, 'to_s':256e-9, 'calls':3}]");
}

TEST(what_is_not_known_is_null)
{
    AUTO_PROFILE profile = example("node1");
    struct tally *tally = thread__tally(add_main_thread(profile, 10), blas(profile, "dgemm_"));

    tally->calls = tally->missed_calls = 2;

    json_auto_t *report = parse(profile);
    expect(report, "routines.0",
           "'calls':2, 'total_s':null, 'self_s':null, 'min_s':null, 'max_s':null, 'share':null,"
           "'total_quality':'unknown', 'total_error_s':null");
    expect(report, "", "'outside_s':null, 'processes.0.rank':null, 'processes.0.job':null");
}

TEST(flops_shapes_and_callers_are_there)
{
    static const char *const rows[] = {"routines.1", "processes.0.routines.1",
                                       "processes.0.threads.0.routines.1"};
    AUTO_PROFILE profile = factorization();
    json_auto_t *report = parse(profile);

    expect(report, "", "'flops':1e10, 'flops_quality':'exact', 'processes.0.flops':1e10");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        expect(report, rows[i], "'name':'dgemm_', 'flops':6e9, 'gflops_per_s':2.0, 'bytes':null");
    expect(report, "routines.1.shapes.0",
           "'sizes':{'m':1000,'n':1000,'k':1000}, 'options':'transa=N transb=T', 'calls':3");
    expect(report, "routines.0",
           "'callers.0.function':'solve', 'callers.0.source':'/src/solver.c', 'callers.0.line':12,"
           "'callees.0.name':'dgemm_', 'callees.0.calls':2, 'callees.0.total_s':2.0");
    expect(report, "routines.1.callers.0", "'function':null, 'line':null, 'offset':512");
}

TEST(bytes_are_a_lower_bound_if_some_calls_had_no_size)
{
    AUTO_PROFILE profile = example("node1");
    uint32_t send = profile__routine(profile, profile__library(profile, "/mpi"), "MPI_Send", "MPI");
    struct tally *tally = add_calls(add_main_thread(profile, 10), send, 3, SECOND);

    tally->sized_calls = 2;
    tally->bytes = 16;

    json_auto_t *report = parse(profile);
    expect(report, "routines.0", "'bytes':16, 'bytes_quality':'lower_bound', 'flops':null");
}

TEST(a_barrier_moves_no_bytes_at_every_level)
{
    AUTO_PROFILE profile = example("node1");
    struct process *process = add_process(profile, 10);
    uint32_t barrier =
        profile__routine(profile, profile__library(profile, "/mpi"), "MPI_Barrier", "MPI");

    add_calls(add_thread(process, 10), barrier, 3, SECOND);
    process__add_detail(
        process, DETAIL_MPI_ENTRY,
        &(struct mpi_entry){barrier, PROFILE_NONE, PARTNER_NONE, MPI_SIZE_NONE, .calls = 3});

    json_auto_t *report = parse(profile);
    expect(report, "", "'routines.0.bytes':0, 'processes.0.threads.0.routines.0.bytes':0");
}

TEST(any_profile_gives_valid_json_in_which_only_the_unknown_is_null)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        AUTO_PROFILE profile = any_detailed_profile(seed, 63);
        json_auto_t *report = parse(profile);
        json_t *rows = at(report, "routines");

        assert_int_equal(json_array_size(at(report, "processes")), profile->processes->len);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            json_t *row = json_array_get(rows, i);
            const char *quality = json_string_value(at(row, "total_quality"));

            assert_int_equal(json_is_null(at(row, "total_s")), g_str_equal(quality, "unknown"));
            assert_true(json_is_true(at(row, "complete")) || !g_str_equal(quality, "exact"));
        }
    }
}

TEST(ten_thousand_processes_keep_their_total_in_every_format)
{
    AUTO_PROFILE profile = example("node1");

    for (int pid = 1; pid <= 10000; pid++)
        add_calls(add_main_thread(profile, pid), blas(profile, "ddot_"), pid, 100);

    g_autofree char *text = print(profile, "text"), *csv = print(profile, "csv");
    g_autofree char *json = print(profile, "json");
    assert_contains(text, "50,005,000");
    assert_contains(csv, "ddot_,50005000,5001,5000.5,");
    assert_contains(json, "\"calls\":50005000,");
    assert_contains(json, "\"pid\":10000,");
}

/* Three real runs, saved in version 1. In the first, the program made 3 calls of dgemm_ and each of
 * two children 2, while ddot_ was shed. By its own clock, its one dsyev_ took 0.348174 s, on a
 * second thread. In the second, two ranks sent each other 4 messages within a region. The third
 * multiplied matrices of order 4 twice. */
TEST(the_sample_of_version_1_still_reads_the_same)
{
    AUTO_PROFILE profile = profile__load("tests/samples/profile-v1.peak", NULL);

    assert_non_null(profile);

    json_auto_t *report = parse(profile);
    expect(report, "", "'wall_s':1.471062639, 'complete':false, 'runs.0.host':'node1'");
    expect(report, "routines.0",
           "'name':'ddot_', 'group':'BLAS', 'calls':13677, 'complete':false,"
           "'total_s':0.768786313, 'total_quality':'estimate', 'sampled_s':0.732795566");
    expect(report, "routines.2", "'name':'dsyev_', 'calls':1, 'total_quality':'exact'");
    expect(report, "routines.5", "'name':'dgemm_', 'calls':7, 'total_s':0.051192832");
    expect(report, "gaps.0", "'reason':'shed', 'routine':'ddot_', 'sampled':true, 'processes':3");
    expect(report, "processes",
           "'0.threads.1.routines.0.name':'dsyev_', '2.comm':'steps', '2.routines.0.calls':2");
    expect(report, "routines.7", "'flops':256.0, 'shapes.0.sizes.k':4, 'callers.0.line':49");
    expect(report, "mpi", "'pairs.0.to':1, 'pairs.0.messages':4, 'regions.0.name':'solve'");
    assert_true(json_array_size(at(report, "timeline.libraries")) > 0);
    assert_true(fabs(json_real_value(at(report, "routines.2.total_s")) - 0.348174) < 1e-4);
    assert_contains(json_string_value(at(report, "runs.0.notes.0")), "time on the GPU");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fields_that_scripts_rely_on_are_there),
        cmocka_unit_test(what_is_not_known_is_null),
        cmocka_unit_test(flops_shapes_and_callers_are_there),
        cmocka_unit_test(bytes_are_a_lower_bound_if_some_calls_had_no_size),
        cmocka_unit_test(a_barrier_moves_no_bytes_at_every_level),
        cmocka_unit_test(any_profile_gives_valid_json_in_which_only_the_unknown_is_null),
        cmocka_unit_test(ten_thousand_processes_keep_their_total_in_every_format),
        cmocka_unit_test(the_sample_of_version_1_still_reads_the_same),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
