#include "unit.h"

#include "scale/config.h"

#include <string.h>

#define TIDY                                                                                       \
    "# a comment\n[hotspot]\n\nrange=100,350,100\ncflags=-O2 -Wall\nbuild=CFLAGS='{0}' make\n"     \
    "clean=make clean\nrun=OMP_NUM_THREADS={0} N={1} ./{2}\ncount=5\n"

static struct design *design_of(const char *text, const char *program, GError **error)
{
    struct config *config = config__parse("x.cfg", text, strlen(text), error);
    struct design *design = design__new();

    design->program = g_strdup(program);
    if (!config || !config__apply(config, design, error))
        design__free(g_steal_pointer(&design));
    config__free(config);
    return design;
}

/* The sizes, the count, and the three commands. */
static void assert_reads(const char *text, const char *program, const char *expected)
{
    g_autoptr(GError) error = NULL;
    struct design *design = design_of(text, program, &error);
    g_autoptr(GString) found = g_string_new(NULL);

    assert_string_equal(error ? error->message : "", "");

    g_autofree char *flags = design__flags(design, NULL);
    g_autofree char *build = design->build ? design__build_command(design, flags) : NULL;
    g_autofree char *run = design__run_command(design, 4, design->sizes->len ? 7 : 0);
    for (guint i = 0; i < design->sizes->len; i++)
        g_string_append_printf(found, "%d ", (int)g_array_index(design->sizes, uint64_t, i));
    g_string_append_printf(found, "x%u|%s|%s|%s", design->count, design->clean ?: "", build ?: "",
                           run);
    assert_string_equal(found->str, expected);
    design__free(design);
}

TEST(a_file_means_the_same_however_it_is_saved)
{
    static const char *const changes[][2] = {
        {"\n", "\n"},
        {"\n", "\r\n"},
        {"\n", "\r"},
        {"\n", "  \t\n"},
        {"\n", "\n  "},
        {"# a", "\xEF\xBB\xBF# a"},
        {"# a", "; a"},
        {"run=", "run: "},
        {"count=", "  Count\t=\xC2\xA0"},
        {",", " , "},
        {"=5\n", "=5 # runs"},
        {"[hotspot]", "[ Hotspot ] ; ours"},
        {"[hotspot]\n", ""},
        {"-O2 -Wall", "\"-O2 -Wall\""},
        {"-O2 ", "-O2\n  "},
        {"'{0}'", "{0}"},
        {"{0} N={1} ./{2}", "{} N={} ./{}"},
        {"N={1}", "N={size}"},
        {"100,350,100", "'100,350,100'"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_autoptr(GString) text = g_string_new(TIDY);

        assert_true(g_string_replace(text, changes[i][0], changes[i][1], 0));
        assert_reads(text->str, "heat",
                     "100 200 300 x5|make clean|CFLAGS='-O2 -Wall -g' make|"
                     "OMP_NUM_THREADS=4 N=7 ./heat");
    }
}

TEST(a_long_line_stays_whole)
{
    g_autofree char *word = g_strnfill(100000, 'w');
    g_autofree char *text = g_strconcat("run = echo {0} ", word, "\n", NULL);
    g_autofree char *expected = g_strconcat("x8|||echo 4 ", word, NULL);

    assert_reads(text, "p", expected);
}

TEST(a_programs_section_overrides_the_default_one)
{
    const char *text = "[one]\nrange=1,2,1\n[two]\nrange=5,5,1\ncount=2\n[default]\ncount=3\n"
                       "run=./{2} {0} {1}\n";

    assert_reads(text, "one", "1 2 x3|||./one 4 7");
    assert_reads(text, "two", "5 x2|||./two 4 7");
}

TEST(commands_keep_what_the_shell_needs)
{
    assert_reads("run=cd ${HOME:-/} ; awk '{{print}}' # {0}\n  [ -d / ]", "p",
                 "x8|||cd ${HOME:-/} ; awk '{print}' # 4\n[ -d / ]");
    assert_reads("run=./{2}\nsizes=9,3,9", "a b;c",
                 "3 9 x8|||export OMP_NUM_THREADS=4; export N=7; ./'a b;c'");
    assert_reads("run=T={0} ./{2}", "/opt/p", "x8|||T=4 /opt/p");
    assert_reads("run={0}\nbuild=make \"F={0}\" G={0}", "p", "x8||make \"F=-O3 -g\" G='-O3 -g'|4");
}

TEST(a_level_replaces_the_configured_one)
{
    struct design *design = design_of("cflags=-Ofast -g3 -march=native", "p", NULL);
    g_autofree char *flags = design__flags(design, "-O1");

    assert_string_equal(flags, "-g3 -march=native -O1");
    design__free(design);
}

TEST(a_mistake_is_named_by_its_line)
{
    static const char *const mistakes[][2] = {
        {"\n\ncuont=3", "line 3: cuont: there is no such key"},
        {"\r\n\r\n\r\ncount=0", "line 4: count: '0' is not a whole number"},
        {"count=2.5", "line 1: count: '2.5' is not"},
        {"range=1,2", "line 1: range: write first,last,step"},
        {"range=1,9,0", "line 1: range: '0' is not"},
        {"range=9,1,1", "line 1: range: the last size is below"},
        {"range=1,999999999,1", "line 1: range: that is more than 1000 sizes"},
        {"#\nrun=./p {3}", "line 2: run: '{3}' is no placeholder"},
        {"run=./p {0", "line 1: run: '{0' is no placeholder"},
        {"build=make {1}", "line 1: build: '{1}' is no placeholder"},
        {"run=", "line 1: run: the command is missing"},
        {"count=1\ncount=2", "line 2: count: it is set twice"},
        {"[hotspot\n", "line 1: a section's name"},
        {"count=1\nmake all", "line 2: 'make all' is not a setting"},
        {"[hotpot]\ncount=1", "line 2: this is in [hotpot]"},
        {"timeout=0", "line 1: timeout: "},
        {"# empty", "sets nothing"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        g_autoptr(GError) error = NULL;

        assert_null(design_of(mistakes[i][0], "p", &error));
        if (!strstr(error->message, mistakes[i][1]) || error->code != ERROR_USAGE)
            fail_msg("%s: %s", mistakes[i][1], error->message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_means_the_same_however_it_is_saved),
        cmocka_unit_test(a_long_line_stays_whole),
        cmocka_unit_test(a_programs_section_overrides_the_default_one),
        cmocka_unit_test(commands_keep_what_the_shell_needs),
        cmocka_unit_test(a_level_replaces_the_configured_one),
        cmocka_unit_test(a_mistake_is_named_by_its_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
