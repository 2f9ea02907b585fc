/* Files that are not whole profiles are refused, with the cause. */
#include "folder.h"
#include "profile/lines.h"
#include "profile/record.h"
#include "profile/store.h"
#include "seeded.h"

#define SAMPLE "tests/samples/profile-v1.peak"

/* Single quotes stand for double ones. */
#define HEADER(counts) "{'format':'peak-bpf-profile','version':1,'records':{" counts "}}\n"
#define END "{'type':'end'}\n"
#define PROCESS "{'type':'process','pid':1}\n"
#define THREAD "{'type':'thread','tid':1}\n"

static struct profile *load_bytes(const char *bytes, size_t length, GError **error)
{
    g_autofree char *path = in_folder("given.peak");

    assert_true(
        g_file_set_contents_full(path, bytes, length, G_FILE_SET_CONTENTS_NONE, 0600, NULL));

    struct profile *profile = profile__load(path, error);
    remove(path);
    return profile;
}

static struct profile *load_text(const char *text, GError **error)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');

    return load_bytes(json, strlen(json), error);
}

static void assert_refused(const char *text, const char *cause)
{
    g_autoptr(GError) error = NULL;

    assert_null(load_text(text, &error));
    assert_contains(error->message, "given.peak");
    assert_contains(error->message, cause);
    assert_null(strchr(error->message, '\n'));
}

TEST(other_files_are_named_for_what_they_are)
{
    assert_refused("", "is empty");
    assert_refused("dgemm_\n", "is not a peak-bpf profile");
    assert_refused("{'wall_s':1.5,'routines':[\n", "is a JSON report");
    assert_refused("function,count,per_thread\n", "is a CSV report");
    assert_refused("{'format':'peak-bpf-profile','version':2}\n", "use a newer peak-bpf");
    assert_refused(HEADER("") END HEADER("") END, "give each as a file of its own");
}

TEST(a_directory_and_a_missing_file_are_refused)
{
    g_autofree char *path = in_folder("absent.peak");
    g_autoptr(GError) directory = NULL;
    g_autoptr(GError) absent = NULL;

    assert_null(profile__load(folder, &directory));
    assert_contains(directory->message, "Is a directory");
    assert_null(profile__load(path, &absent));
    assert_contains(absent->message, "No such file");
}

TEST(damage_is_named_with_its_line)
{
    assert_refused(HEADER(""), "cut short");
    assert_refused(HEADER("'run':-1") END, "line 1: the header has no valid");
    assert_refused(HEADER("") "[]\n" END, "line 2: it is not a JSON object");
    assert_refused(HEADER("") PROCESS END, "more records than the header says");
    assert_refused(HEADER("'process':2") PROCESS END, "fewer records than the header says");
    assert_refused(HEADER("'thread':1") THREAD END, "a thread comes before any process");
    assert_refused(HEADER("'process':1,'thread':2") PROCESS THREAD THREAD END,
                   "line 4: a process has thread 1 twice");
    assert_refused(HEADER("'process':1") "{'type':'process','run':1}\n" END, "refers to a run");
    assert_refused(HEADER("'routine':1") "{'type':'routine','name':'f','library':0}\n" END,
                   "refers to a library");
    assert_refused(HEADER("'run':1") "{'type':'run','wall_ns':-1}\n" END, "valid \"wall_ns\"");
    assert_refused(HEADER("'run':1") "{'type':'run','host':{'base64':'AAAA'}}\n" END,
                   "valid \"host\"");
    assert_refused(HEADER("'process':1,'gap':1") PROCESS "{'type':'gap','reason':'new'}\n" END,
                   "valid \"reason\"");
}

#define LISTS_AND_PROCESS(type)                                                                    \
    HEADER("'library':1,'routine':1,'process':1,'" type "':1")                                     \
    "{'type':'library','path':'l'}\n{'type':'routine','name':'f','library':0}\n" PROCESS
#define DETAIL(type, fields) LISTS_AND_PROCESS(type) "{'type':'" type "'," fields "}\n" END

TEST(every_index_and_value_of_a_detail_is_checked)
{
    assert_refused(DETAIL("shape", "'routine':1,'kind':'exact'"), "line 5: it refers to a routine");
    assert_refused(DETAIL("shape", "'kind':'exact'"), "refers to a routine");
    assert_refused(DETAIL("shape", "'routine':0"), "valid \"kind\"");
    assert_refused(DETAIL("shape", "'routine':0,'kind':'exact','sizes':[1,2,3,4,5]"),
                   "valid \"sizes\"");
    assert_refused(
        DETAIL("shape", "'routine':0,'kind':'exact','names':'0123456789abcdef0123456789abcdef'"),
        "valid \"names\"");
    assert_refused(DETAIL("shape", "'routine':0,'kind':'exact','flops':1.0e39"), "valid \"flops\"");
    assert_refused(DETAIL("call_site", "'routine':0,'parent':1"), "refers to a routine");
    assert_refused(DETAIL("call_site", "'routine':0,'place':0"), "refers to a place");
    assert_refused(DETAIL("mpi_entry", "'routine':0,'region':0,'size':'known'"),
                   "refers to a region");
    assert_refused(DETAIL("mpi_pair", "'to':-5"), "valid \"to\"");
    assert_refused(DETAIL("mpi_region", "'entries':1"), "refers to a region");
    assert_refused(DETAIL("place", "'library':1"), "refers to a library");
    assert_refused(DETAIL("slice", "'library':0"), "a slice comes before any run");
    assert_refused(HEADER("'mpi_pair':1") "{'type':'mpi_pair'}\n" END, "before any process");
}

TEST(the_sample_has_every_type_of_record)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct lines *lines = lines__open(SAMPLE, STORE_MAX_LINE, STORE_MAX_BYTES);
    const char *line;
    size_t length;

    while (lines__next(lines, &line, &length) == LINE_READ)
        g_string_append(text, line);
    lines__close(lines);
    for (int type = 0; type < RECORD_TYPES; type++) {
        g_autofree char *start = g_strdup_printf("{\"type\":\"%s\"", record__name(type));

        assert_contains(text->str, start);
    }
}

TEST(limits_are_stated)
{
    g_autofree char *spaces = g_strnfill(STORE_MAX_LINE + 1, ' ');
    g_autofree char *long_line = g_strconcat(HEADER(""), spaces, NULL);

    assert_refused(HEADER("'process':1000001"), "limit of 1000000 process records");
    assert_refused(long_line, "limit of 1 MiB");
}

TEST(unknown_fields_and_records_are_skipped)
{
    AUTO_PROFILE profile = load_text(
        HEADER("'process':1,'new':1") "{'type':'new'}\n{'type':'process','pid':7,'new':[]}\n" END,
        NULL);

    assert_non_null(profile);
    assert_int_equal(((struct process *)profile->processes->pdata[0])->pid, 7);
}

TEST(a_file_cut_anywhere_is_refused)
{
    g_autofree char *bytes = NULL;
    gsize length;

    assert_true(g_file_get_contents(SAMPLE, &bytes, &length, NULL));
    for (gsize kept = 2; kept < length; kept++) {
        g_autoptr(GError) error = NULL;

        assert_null(load_bytes(bytes, kept, &error));
        assert_contains(error->message, "cut short");
    }
}

/* Some bits mean nothing: gzip's time and system, and those that fill the stream's last byte. */
TEST(a_flipped_bit_is_refused_or_changes_nothing)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree char *bytes = NULL, *path = in_folder("again.peak"), *expected = NULL;
    AUTO_PROFILE original = profile__load(SAMPLE, NULL);
    gsize length, expected_length;

    assert_true(profile__save(original, path, NULL));
    assert_true(g_file_get_contents(path, &expected, &expected_length, NULL));
    assert_true(g_file_get_contents(SAMPLE, &bytes, &length, NULL));
    for (gsize place = 0; place < length; place++) {
        g_autofree char *damaged = g_memdup2(bytes, length), *again = NULL;
        g_autoptr(GError) error = NULL;
        gsize again_length;

        damaged[place] ^= 1 << below(random, 8);

        AUTO_PROFILE profile = load_bytes(damaged, length, &error);
        if (!profile) {
            assert_contains(error->message, "given.peak");
            continue;
        }
        assert_true(profile__save(profile, path, NULL));
        assert_true(g_file_get_contents(path, &again, &again_length, NULL));
        g_assert_cmpmem(again, again_length, expected, expected_length);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_files_are_named_for_what_they_are),
        cmocka_unit_test(a_directory_and_a_missing_file_are_refused),
        cmocka_unit_test(damage_is_named_with_its_line),
        cmocka_unit_test(every_index_and_value_of_a_detail_is_checked),
        cmocka_unit_test(the_sample_has_every_type_of_record),
        cmocka_unit_test(limits_are_stated),
        cmocka_unit_test(unknown_fields_and_records_are_skipped),
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
        cmocka_unit_test(a_flipped_bit_is_refused_or_changes_nothing),
    };

    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
