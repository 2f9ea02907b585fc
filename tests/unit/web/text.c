#include "web/parsed.h"
#include "web/sheet.h"

#define HOSTILE "<img src=x onerror=\"f('&amp;')\">"

static void assert_shown(double value, enum unit unit, const char *expected)
{
    assert_string_equal(quantity__text(quantity__of(value, unit, QUALITY_EXACT)).text, expected);
}

TEST(numbers_have_three_digits_and_a_fitting_unit)
{
    assert_shown(0, UNIT_SECONDS, "0 s");
    assert_shown(7e-9, UNIT_SECONDS, "7 ns");
    assert_shown(0.00125, UNIT_SECONDS, "1.25 ms");
    assert_shown(0.9996, UNIT_SECONDS, "1.00 s");
    assert_shown(9.996, UNIT_SECONDS, "10.0 s");
    assert_shown(604800, UNIT_SECONDS, "604,800 s");
    assert_shown(1000, UNIT_BYTES, "1,000 B");
    assert_shown(1536, UNIT_BYTES, "1.50 KiB");
    assert_shown(2.5e12, UNIT_FLOPS, "2.50 TFLOP");
    assert_shown(0.256, UNIT_SHARE, "25.6%");
    assert_shown(0.01234, UNIT_NUMBER, "0.0123");
    assert_shown(1234567, UNIT_COUNT, "1,234,567");
    assert_shown(4095, UNIT_INDEX, "4095");
    assert_shown(9.2233720368547758e18, UNIT_COUNT, "9.22e+18");
}

TEST(each_quality_has_its_mark_and_what_is_not_finite_is_unknown)
{
    const char *expected[QUALITIES] = {"5", "~5", "≥5", "≤5", "?"};

    for (enum quality quality = 0; quality < QUALITIES; quality++)
        assert_string_equal(quantity__text(quantity__of(5, UNIT_COUNT, quality)).text,
                            expected[quality]);
    assert_shown(NAN, UNIT_SHARE, "?");
    assert_shown(INFINITY, UNIT_NUMBER, "?");
}

static void assert_sum(double value, enum quality one, enum quality other, const char *expected)
{
    struct quantity sum = quantity__of(value, UNIT_COUNT, one);

    quantity__add(&sum, quantity__of(2, UNIT_COUNT, other));
    assert_string_equal(quantity__text(sum).text, expected);
}

TEST(a_sum_is_as_sure_as_its_parts_allow)
{
    assert_sum(1, QUALITY_EXACT, QUALITY_EXACT, "3");
    assert_sum(1, QUALITY_EXACT, QUALITY_ESTIMATE, "~3");
    assert_sum(1, QUALITY_LOWER_BOUND, QUALITY_ESTIMATE, "≥3");
    assert_sum(1, QUALITY_EXACT, QUALITY_UNKNOWN, "≥1");
    assert_sum(0, QUALITY_EXACT, QUALITY_UNKNOWN, "?");
    assert_sum(1, QUALITY_UPPER_BOUND, QUALITY_LOWER_BOUND, "?");
    assert_sum(1, QUALITY_UPPER_BOUND, QUALITY_UNKNOWN, "?");
}

TEST(markup_in_an_argument_stays_text)
{
    g_autoptr(GString) out = g_string_new(NULL);

    markup__add(out, "<p title=\"%s\">%s%s</p>", HOSTILE, HOSTILE, "\xff");

    g_autofree char *text = text_of(out->str);
    assert_string_equal(text, HOSTILE "\\xff");
}

TEST(a_long_label_loses_its_middle_and_no_part_of_a_character)
{
    for (int shift = 0; shift < 4; shift++) {
        g_autoptr(GString) name = g_string_new(&"aaaa"[shift]);

        while (name->len < 1000)
            g_string_append(name, "𝛼");

        struct label label = label__of("%s%.*s", name->str, shift + 1, "zzzz");
        assert_true(g_utf8_validate(label.text, -1, NULL));
        assert_true(label.text[0] == 'a' && g_str_has_suffix(label.text, "z"));
        assert_has(label.text, "𝛼…𝛼");
    }
    assert_string_equal(label__of("a\033b").text, "a\\x1bb");
}

TEST(a_table_has_keys_for_known_figures_and_no_absent_column)
{
    static const struct column columns[] = {
        {.title = "Name", .kind = COLUMN_NAME},
        {.title = "Time"},
        {.title = "Hidden", .absent = true},
        {0},
    };
    g_autoptr(GString) out = g_string_new(NULL);
    struct sheet sheet = {.out = out, .columns = columns};

    sheet__begin(&sheet);
    sheet__name(&sheet, HOSTILE, 0, 0, HOSTILE);
    sheet__quantity(&sheet, (struct quantity){1.5, UNIT_SECONDS, QUALITY_ESTIMATE, 0.25});
    sheet__text(&sheet, "hidden");
    sheet__text(&sheet, "second");
    sheet__bar(&sheet, quantity__of(NAN, UNIT_SECONDS, QUALITY_EXACT), 1, 0);
    sheet__blank(&sheet);
    sheet__end(&sheet);

    g_autofree char *text = text_of(out->str);
    assert_string_equal(text, "|Name|Time\n|" HOSTILE "|~1.50 s\n|second|?\n\n");
    assert_has(out->str, "data-key=\"1.5\"><span class=\"estimate\" title=\"An estimate, ± 250 ms");
    assert_has(out->str, "<td><span class=\"unknown\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_have_three_digits_and_a_fitting_unit),
        cmocka_unit_test(each_quality_has_its_mark_and_what_is_not_finite_is_unknown),
        cmocka_unit_test(a_sum_is_as_sure_as_its_parts_allow),
        cmocka_unit_test(markup_in_an_argument_stays_text),
        cmocka_unit_test(a_long_label_loses_its_middle_and_no_part_of_a_character),
        cmocka_unit_test(a_table_has_keys_for_known_figures_and_no_absent_column),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
