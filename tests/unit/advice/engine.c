/* A site's rules, their claims and their findings. */
#include "advice/advised.h"
#include "advice/claims.h"
#include "advice/rulebook.h"
#include "profile/folder.h"
#include "profile/ranks.h"

#define TEXTS "evidence = 'e', advice = 'a'"

static void save(const char *name, const char *text)
{
    g_autofree char *path = in_folder(name);

    assert_true(g_file_set_contents(path, text, -1, NULL));
}

/* The body is on the second line. */
static void save_rule(const char *name, int order, const char *body)
{
    g_autofree char *text = g_strdup_printf(
        "return {description = 'd', order = %d, detect = function(profile)\n%s\nend}", order, body);

    save(name, text);
}

/* On four ranks, which have 3 s in dgemm_ each, and 40 s in all. */
static struct advice *advise(bool all)
{
    AUTO_PROFILE profile = ring("node", 0, 3, 4);
    struct rulebook *rules = rulebook__load((char *[]){folder, NULL}, NULL);

    if (all)
        rulebook__keep_trivial(rules);

    struct advice *advice = advise_with(profile, rules);
    rulebook__free(rules);
    return advice;
}

TEST(time_goes_to_the_first_that_claims_it_and_findings_are_sorted)
{
    save_rule("a.lua", 2,
              "local c = profile.claim() assert(c:time('dgemm_', 100) == 8)"
              "assert(c:time('absent', 1) == 0 and profile.claimed('dgemm_') == 12)"
              "profile.report{lost = c, " TEXTS "}");
    save_rule("b.lua", 1,
              "local c = profile.claim() c:time('dgemm_', 4) profile.report{lost = c, " TEXTS "}");
    save_rule("c.lua", 0, "profile.report{" TEXTS "}");
    save_rule("d.lua", 0, "profile.report{lost = 6, measured = true, " TEXTS "}");

    AUTO_ADVICE advice = advise(false);
    assert_int_equal(advice->failures->len, 0);
    assert_lost(advice, "a", 8);
    assert_lost(advice, "b", 4);
    assert_int_equal(advice->findings->len, 4);
    for (guint i = 0; i < 4; i++)
        assert_int_equal(*((struct finding *)advice->findings->pdata[i])->rule, "adbc"[i]);
    assert_int_equal(finding_of(advice, "a")->lost.quality, QUALITY_ESTIMATE);
    assert_int_equal(finding_of(advice, "c")->lost.quality, QUALITY_UNKNOWN);
    assert_int_equal(finding_of(advice, "d")->lost.quality, QUALITY_EXACT);
}

TEST(claims_that_come_to_nothing_are_given_back)
{
    save_rule("unreported.lua", 1, "profile.claim():time('dgemm_', 1)");
    save_rule("trivial.lua", 1,
              "local c = profile.claim() c:time('dgemm_', .3) profile.report{lost = c, " TEXTS "}");
    save_rule("broken.lua", 1,
              "local c = profile.claim() c:time('dgemm_', 2) profile.report{lost = c, " TEXTS "}"
              "profile.note('n') error('late')");
    save_rule("last.lua", 2,
              "local c = profile.claim() c:time('dgemm_', 99) profile.report{lost = c, " TEXTS "}");

    AUTO_ADVICE advice = advise(false);
    assert_int_equal(advice->findings->len, 1);
    assert_int_equal(advice->trivial, 1);
    assert_lost(advice, "last", 12);
    for (guint i = 0; i < advice->notes->len; i++)
        assert_string_not_equal(advice->notes->pdata[i], "n");

    AUTO_ADVICE all = advise(true);
    assert_lost(all, "trivial", 0.3);
    assert_lost(all, "last", 11.7);
}

TEST(a_wait_is_charged_once)
{
    AUTO_PROFILE profile = ring("node", 0, 3, 4);
    AUTO_SUMMARY summary = summary__of_profile(profile);
    g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
    struct claims *claims = claims__new(summary);
    struct claim part = claims__open(claims), rest = claims__open(claims);

    claims__expect_waits(claims, 2);
    claims__charge(claims, &part, "MPI_Barrier", 1, 30);
    claims__charge(claims, &rest, "MPI_Barrier", 1, 100);
    claims__charge(claims, &part, "MPI_Barrier", 1, 100);
    assert_true(part.ns == 30 && rest.ns == 70 && !part.estimated);
    g_hash_table_add(kept, GUINT_TO_POINTER(part.number));
    claims__settle(claims, kept);
    assert_int_equal(claims__claimed(claims, "MPI_Barrier"), 30);
    claims__free(claims);
}

TEST(ranks_are_sorted_or_come_from_the_routines)
{
    save_rule("listed.lua", 1, "profile.report{ranks = {7, 2, 7}, " TEXTS "}");
    save_rule("derived.lua", 1, "profile.report{routines = profile.routines(), " TEXTS "}");

    AUTO_ADVICE advice = advise(false);
    const GArray *listed = finding_of(advice, "listed")->ranks;
    const GArray *derived = finding_of(advice, "derived")->ranks;
    assert_true(listed->len == 2 && derived->len == 4);
    assert_memory_equal(listed->data, ((int[]){2, 7}), 2 * sizeof(int));
    assert_memory_equal(derived->data, ((int[]){0, 1, 2, 3}), 4 * sizeof(int));
}

TEST(each_misuse_of_the_api_is_explained)
{
    static const char *const cases[][2] = {
        {"profile.report{advice = 'a'}", "'evidence' must be a string, not nil"},
        {"profile.report{lost_s = 1, " TEXTS "}", "no field 'lost_s'"},
        {"profile.report{lost = 0/0, " TEXTS "}", "finite number"},
        {"profile.report{ranks = {-1}, " TEXTS "}", "'ranks' must hold"},
        {"profile.report{ranks = 3, " TEXTS "}", "'ranks' must be a list"},
        {"profile.report{sites = {1}, " TEXTS "}", "'sites' must hold"},
        {"profile.shapes('dgemm_')", "a routine is expected"},
        {"profile.sites{id = 1 << 40}", "a routine is expected"},
        {"profile:routines()", "a process is expected"},
        {"profile.threads()", "table expected"},
        {"profile.claim():wait(0, 'MPI_Recv', 1)", "no such wait"},
        {"local f = {lost = profile.claim(), " TEXTS "} profile.report(f) profile.report(f)",
         "reported already"},
        {"while true do profile.report{" TEXTS "} end", "at most 1000 findings"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        save_rule("wrong.lua", 1, cases[i][0]);

        AUTO_ADVICE advice = advise(false);
        assert_true(advice->failures->len == 1 && !advice->findings->len);
        assert_contains(advice->failures->pdata[0], "/wrong.lua:2: ");
        assert_contains(advice->failures->pdata[0], cases[i][1]);
    }
}

TEST(a_file_that_is_no_rule_is_explained)
{
    static const char *const cases[][2] = {
        {"", "must return a table"},
        {"return {detect = error}", "'description' must be"},
        {"return {detect = error, description = '', needs = 'more'}", "'needs' cannot be"},
        {"return {detect = error, description = '', order = '1'}", "'order' must be"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        save("wrong.lua", cases[i][0]);

        AUTO_ADVICE advice = advise(false);
        assert_int_equal(advice->failures->len, 1);
        assert_contains(advice->failures->pdata[0], cases[i][1]);
    }
}

TEST(a_file_replaces_or_turns_off_the_rule_of_its_name)
{
    AUTO_PROFILE profile = ring("node", 0, 1, 2);

    add_dataless(profile, process_at(profile, 1), "MPI_Barrier", 4000);
    save("load-imbalance.lua", "\xef\xbb\xbfreturn false\r\n");
    save(".hidden.lua", "error()");
    save("notes.txt", "error()");
    save_rule("tiny-calls.lua", 1, "profile.report{lost = 5, " TEXTS "}");

    struct rulebook *rules = rulebook__load((char *[]){folder, folder, NULL}, NULL);
    AUTO_ADVICE before = advise_with(profile, NULL);
    AUTO_ADVICE after = advise_with(profile, rules);
    assert_non_null(finding_of(before, "load-imbalance"));
    assert_true(after->findings->len == 1 && !after->failures->len);
    assert_lost(after, "tiny-calls", 5);
    rulebook__free(rules);
}

TEST(the_helpers_write_numbers_and_names_as_reports_do)
{
    save_rule("helpers.lua", 1,
              "assert(peak.time(0.00125) == '1.25 ms' and peak.time(1234, false) == '~1234 s')"
              "assert(peak.count(123) == '123' and peak.count(1234567) == '1,234,567')"
              "for _, name in ipairs{'DGEMM', 'dgemm_64_', 'cblas_dgemm64_', 'LAPACKE_dgemm_work'}"
              "do assert(peak.stem(name) == 'dgemm', name) end");

    AUTO_ADVICE advice = advise(false);
    assert_int_equal(advice->failures->len, 0);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(time_goes_to_the_first_that_claims_it_and_findings_are_sorted),
        IN_FOLDER(claims_that_come_to_nothing_are_given_back),
        cmocka_unit_test(a_wait_is_charged_once),
        IN_FOLDER(ranks_are_sorted_or_come_from_the_routines),
        IN_FOLDER(each_misuse_of_the_api_is_explained),
        IN_FOLDER(a_file_that_is_no_rule_is_explained),
        IN_FOLDER(a_file_replaces_or_turns_off_the_rule_of_its_name),
        IN_FOLDER(the_helpers_write_numbers_and_names_as_reports_do),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
