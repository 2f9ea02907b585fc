/* IPM's log: as XML, through xmllint, and as the lines that ipm_parse looks for. */
#include "profile/ranks.h"
#include "report/print.h"

#include <glib/gstdio.h>

static void expect(const char *xml, const char *xpath, const char *expected)
{
    g_autofree char *xmllint = g_find_program_in_path("xmllint");
    g_autofree char *path = NULL, *found = NULL;
    int status;

    assert_non_null(xmllint);
    close(g_file_open_tmp(NULL, &path, NULL));
    assert_true(g_file_set_contents_full(path, xml, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));

    char *command[] = {xmllint, "--nonet", "--xpath", (char *)xpath, path, NULL};
    assert_true(g_spawn_sync(NULL, command, NULL, 0, NULL, NULL, &found, NULL, &status, NULL));
    g_unlink(path);
    assert_int_equal(status, 0);
    assert_string_equal(g_strchomp(found), expected);
}

#define WORD "\\w[\\w.+-]*"
#define NUMBER "\\d[\\d.e+-]*"
#define ATTRIBUTES "(\\w+=\"[\\w./+-]+\" )+"
#define TEXT "[ -;=?-~]*"

/* ipm_parse takes one element a line, and ends an attribute at a quote and a space. */
static void expect_plain_lines(const char *xml)
{
    g_autoptr(GRegex) forms = g_regex_new(
        "^(<\\?xml .*\\?>|</?ipm_job_profile>|</(task|modules|regions?|hash)>"
        "|<modules nmod=\"1\">|<note>" TEXT "</note>"
        "|<task ipm_version=\"2\\.0\\.\\d\" " ATTRIBUTES ">"
        "|<(?<named>job|host) " ATTRIBUTES ">" WORD "</\\k<named>>"
        "|<(?<empty>perf|module|switch|internal) " ATTRIBUTES "></\\k<empty>>"
        "|<cmdline realpath=\"/?(" WORD "/)*" WORD "\" " ATTRIBUTES ">" TEXT "</cmdline>"
        "|<regions n=\"\\d+\" >|<region label=\"" WORD "\" " ATTRIBUTES ">"
        "|<func name=\"\\w+\" count=\"\\d+\" " ATTRIBUTES "> " NUMBER " </func>"
        "|<hash " ATTRIBUTES ">"
        "|<hent " ATTRIBUTES ">" NUMBER " " NUMBER " " NUMBER "</hent>|)$",
        G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(xml, "\n", 0);

    for (char **line = lines; *line; line++)
        if (!g_regex_match(forms, *line, 0, NULL))
            fail_msg("ipm_parse would stumble on: %s", *line);
}

static void expect_refusal(const struct profile *profile, const char *part)
{
    struct report_options options = {.format = report__format("ipm-xml", NULL)};
    g_autoptr(GError) error = NULL;
    FILE *out = tmpfile();

    assert_false(report__write(profile, &options, out, &error));
    assert_contains(error->message, part);
    assert_int_equal(ftell(out), 0);
    fclose(out);
}

TEST(each_rank_is_a_task)
{
    AUTO_PROFILE profile = ring("b", 2, 3, 4);

    profile__merge(profile, ring("a", 0, 1, 4));
    add_main_thread(profile, 1);

    g_autofree char *xml = print(profile, "ipm-xml");
    expect_plain_lines(xml);
    expect(xml, "count(/ipm_job_profile/task[@mpi_size=4][job/@nhosts=2][host][perf][internal])",
           "4");
    expect(xml, "concat(//task[3]/@mpi_rank, //task[3]/host, //task[3]/cmdline)",
           "2b./solver input");
    expect(xml, "concat(sum(//perf/@wtime), ' ', sum(//perf/@mtime), ' ', sum(//perf/@gflop))",
           "32 1.8 64");
    expect(xml, "concat(sum(//task/regions/region/func), ' ', sum(//func/@count))", "1.8 1804");
    expect(xml, "count(//task[4]/hash/hent[@call='MPI_Send'][@orank=0][@count=400][@bytes=1000])",
           "1");
}

TEST(the_first_task_numbers_all_regions)
{
    AUTO_PROFILE profile = ring("a", 0, 2, 3);
    struct process *process = process_at(profile, 1);

    add_region(profile, process, "solve", 3 * SECOND);
    add_sends_in(profile, process, add_region(profile, process, "halo", SECOND), 0, 50, 8);

    g_autofree char *xml = print(profile, "ipm-xml");
    expect_plain_lines(xml);
    expect(xml, "string(//task[1]//region[1 + //hent[@count=50]/@region]/@label)", "halo");
    expect(xml, "count(//task[3]//region)", "1");
    expect(xml, "sum(//task[2]//region/@wtime)", "8");
    expect(xml, "sum(//task[2]//region[@label='halo']/func[@name='MPI_Send']/@count)", "50");
    expect(xml, "sum(//task[2]//func[@name='MPI_Send']/@count)", "250");
    expect(xml, "count(//*[@wtime=0])", "0");
}

TEST(texts_stay_texts)
{
    static const char *const names[] = {"a b", "a;b",        "$(x)`y`", "-rf",          "../..",
                                        "",    "parse_none", "\"<&>\n", "ipm_noregion", "\xff"};
    AUTO_PROFILE profile = ring("x y\n", 0, 0, 1);
    struct process *process = process_at(profile, 0);

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        add_region(profile, process, names[i], MILLISECOND);
    set_text(&process->mpi.command, "./a \"</cmdline>\" & <task é %s\n\xff\xef\xbf\xbf");
    set_text(&process->executable, "/my home/-a b;c*");
    set_text(&process->job, "7 /");
    set_text(&process->user, "o\" x=\"");

    g_autofree char *xml = print(profile, "ipm-xml");
    expect_plain_lines(xml);
    expect(xml, "string(//cmdline)", "./a \"</cmdline>\" & <task é %s\\x0a\\xff\xef\xbf\xbd");
    expect(xml, "string(//cmdline/@realpath)", "/my_home/_a_b_c_");
    expect(xml, "count(//region[not(@label = preceding-sibling::region/@label)])", "11");
    assert_null(strstr(xml, "parse_none"));
}

TEST(shed_calls_keep_their_time_and_are_owned_up_to)
{
    AUTO_PROFILE profile = ring("a", 0, 0, 1);
    struct process *process = process_at(profile, 0);
    uint32_t send = mpi_routine(profile, "MPI_Send");

    shed(process, send, true);
    add_samples(thread__tally(process->threads->pdata[0], send), 900);

    g_autofree char *xml = print(profile, "ipm-xml");
    expect_plain_lines(xml);
    expect(xml, "number(//func[@name='MPI_Send'])", "1");
    expect(xml, "contains(//cmdline, 'lower bounds') and contains(//note, 'MPI_Send')", "true");
}

TEST(each_launch_is_a_job)
{
    AUTO_PROFILE profile = ring("a", 0, 1, 2);

    add_rank(profile, -1, 0)->from_ns = 20 * SECOND;

    g_autofree char *xml = print(profile, "ipm-xml");
    expect_plain_lines(xml);
    expect(xml, "count(//task[@cookie='77_launch1'][@mpi_size=2])", "2");
    expect(xml, "count(//task[@cookie='77_launch2'][@mpi_size=1][@mpi_rank=0])", "1");
}

TEST(what_the_format_cannot_hold_is_refused)
{
    AUTO_PROFILE none = example("a");
    AUTO_PROFILE repeated = ring("a", 0, 1, 2);
    AUTO_PROFILE unnumbered = ring("a", 0, 1, 2);

    expect_refusal(none, "holds no MPI calls");
    profile__merge(repeated, ring("b", 1, 1, 2));
    expect_refusal(repeated, "more than once");
    process_at(unnumbered, 0)->rank = -1;
    expect_refusal(unnumbered, "ranks are unknown");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rank_is_a_task),
        cmocka_unit_test(the_first_task_numbers_all_regions),
        cmocka_unit_test(texts_stay_texts),
        cmocka_unit_test(shed_calls_keep_their_time_and_are_owned_up_to),
        cmocka_unit_test(each_launch_is_a_job),
        cmocka_unit_test(what_the_format_cannot_hold_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
