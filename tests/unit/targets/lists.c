#include "support.h"

#include "targets/list.h"
#include "targets/names.h"

static void expect_file(const char *path, const char *names)
{
    g_autoptr(owned_targets) targets = targets__new();

    assert_true(targets__add_file(targets, path, "-f", NULL));
    expect_lines(targets__expand(targets), names);
}

static void expect_bad_file(const char *path, enum error_code code, const char *words)
{
    g_autoptr(owned_targets) targets = targets__new();
    GError *error = NULL;

    assert_false(targets__add_file(targets, path, "-f", &error));
    expect_error(&error, code, words);
}

static void expect_bad_list(const char *list, const char *words)
{
    g_autoptr(owned_targets) targets = targets__new();
    GError *error = NULL;

    assert_false(targets__add_names(targets, list, "-t", &error));
    expect_error(&error, ERROR_USAGE, words);
}

static void lists_as_typed(void **state G_GNUC_UNUSED)
{
    static const char *const examples[][2] = {
        {"a,,b", "a|b"},
        {" a, b ,a;", "a|b"},
        {"'a' \"b\"", "a|b"},
        {"\u201ca\u201d\u00a0b\u200b", "a|b"},
        {"f(int, long),f(int,long),g<a, b>", "f(int, long)|g<a, b>"},
        {"A::f() const A::operator< b", "A::f() const|A::operator<|b"},
        {"f()::{lambda()#1}::operator() # why", "f()::{lambda()#1}::operator()"},
        {"a (anonymous namespace)::b", "a|(anonymous namespace)::b"},
        {"f,lib!f,lib!f", "f|lib!f"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autoptr(owned_targets) targets = named(examples[i][0]);
        expect_lines(targets__expand(targets), examples[i][1]);
    }
}

static void bad_lists_name_the_cause(void **state G_GNUC_UNUSED)
{
    expect_bad_list("a,f(int,b", "-t: the brackets in 'f(int,b' do not balance");
    expect_bad_list("f),b", "the brackets in 'f)' do not balance");
    expect_bad_list("[a, b]", "'[' in '[a' is not closed");
    expect_bad_list("!f", "no library before");
    expect_bad_list("lib!", "names no function");
    expect_bad_list("a!b!c", "more than one '!'");
    expect_bad_list("a\x1b", "control character");
    expect_bad_list("gr\xf6sse", "not valid UTF-8");
}

static void limits_are_exact(void **state G_GNUC_UNUSED)
{
    g_autofree char *name = g_strnfill(LIST_MAX_ITEM + 1, 'a');
    g_autoptr(GString) list = g_string_new(NULL);

    expect_bad_list(name, "longer than 4096 bytes");
    targets__free(named(name + 1));

    for (int i = 0; i < NAMES_MAX_PATTERNS; i++)
        g_string_append_printf(list, "f%d*,", i);
    targets__free(named(list->str));
    expect_bad_list(g_string_append(list, "g*")->str, "more than 256 globs");

    g_string_truncate(list, 0);
    for (int i = 0; i <= NAMES_MAX; i++)
        g_string_append_printf(list, "f%d\n", i);
    expect_bad_list(list->str, "line 50001: more than 50000 names");
}

static void files_as_saved(void **state G_GNUC_UNUSED)
{
    expect_file(FILE_WITH("x\r\ny\r\n"), "x|y");
    expect_file(FILE_WITH("x\ry"), "x|y");
    expect_file(FILE_WITH("\xef\xbb\xbfx\n\xef\xbb\xbfy\n"), "x|y");
    expect_file(FILE_WITH("\xff\xfex\0\r\0\n\0y\0"), "x|y");
    expect_file(FILE_WITH("\xfe\xff\0x\0\n\0y"), "x|y");
    expect_file(FILE_WITH("# caf\xe9 (\n\n\t x # z\n// z\n\"y\",\n"), "x|y");
    expect_file(FILE_WITH(""), "");
}

static void a_pipe_is_read(void **state G_GNUC_UNUSED)
{
    int ends[2];

    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], "x\ny\n", 4), 4);
    close(ends[1]);

    g_autofree char *path = g_strdup_printf("/dev/fd/%d", ends[0]);
    expect_file(path, "x|y");
    close(ends[0]);
}

static void bad_files_name_the_cause(void **state G_GNUC_UNUSED)
{
    expect_bad_file("no/such", ERROR_FAILED, "'no/such' (-f): cannot read it: No such file");
    expect_bad_file(".", ERROR_FAILED, "Is a directory");
    expect_bad_file("/dev/zero", ERROR_USAGE, "larger than 4 MiB");
    expect_bad_file(FILE_WITH("\177ELF\2\1\1\0\0"), ERROR_USAGE, "binary");
    expect_bad_file(FILE_WITH("\xff\xfex\0y"), ERROR_USAGE, "not valid UTF-16");
    expect_bad_file(FILE_WITH("a\r\n\r\nf(\r\n"), ERROR_USAGE, "(-f), line 3: the brackets");
}

#define PICK(random, array) ((array)[g_rand_int_range(random, 0, G_N_ELEMENTS(array))])

static void any_layout_gives_the_same_names(void **state G_GNUC_UNUSED)
{
    static const char *const names[] = {"dgemm_",          "lib!x",        "ns::f(int, A<b, c>)",
                                        "A::operator>>",   "[!s]dot*",     "A::g() const",
                                        "operator delete", "A::operator!="};
    static const char *const gaps[] = {",", " ", "\t", "\n", "\r\n", "\r", ";", "\"", " # (x\n"};
    static const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 200; round++) {
        g_autoptr(GString) text = g_string_new("\ufeff");
        g_autoptr(GString) expected = g_string_new(NULL);
        size_t size;

        for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
            if (g_rand_boolean(random))
                continue;
            g_string_append_printf(expected, "%s%s", expected->len ? "|" : "", names[i]);
            for (int copies = g_rand_int_range(random, 1, 3); copies > 0; copies--) {
                for (int count = g_rand_int_range(random, 1, 4); count > 0; count--)
                    g_string_append(text, PICK(random, gaps));
                g_string_append(text, names[i]);
            }
        }
        g_autofree char *bytes =
            g_convert(text->str, -1, PICK(random, encodings), "UTF-8", NULL, &size, NULL);
        expect_file(file_with(bytes, size), expected->str);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_as_typed),
        cmocka_unit_test(bad_lists_name_the_cause),
        cmocka_unit_test(limits_are_exact),
        cmocka_unit_test(files_as_saved),
        cmocka_unit_test(a_pipe_is_read),
        cmocka_unit_test(bad_files_name_the_cause),
        cmocka_unit_test(any_layout_gives_the_same_names),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
