#include "web/heatmap.h"
#include "web/parsed.h"
#include "web/roster.h"

static struct quantity exactly(double value)
{
    return quantity__of(value, UNIT_COUNT, QUALITY_EXACT);
}

static void assert_ticks(struct axis axis, double low, double high, const char *expected)
{
    g_autoptr(GString) ticks = g_string_new(NULL);

    axis__include(&axis, low);
    axis__include(&axis, high);
    axis__settle(&axis, 5);
    for (unsigned i = 0; i < axis.tick_count; i++)
        g_string_append_printf(ticks, "%s|", axis__tick_text(&axis, axis.ticks[i]).text);
    assert_string_equal(ticks->str, expected);
}

TEST(ticks_are_round_in_their_unit)
{
    assert_ticks((struct axis){0}, 3, 87, "0|20|40|60|80|100|");
    assert_ticks((struct axis){.tight = true}, 3, 87, "0|20|40|60|80|");
    assert_ticks((struct axis){.unit = UNIT_COUNT}, 1, 2, "0|1|2|");
    assert_ticks((struct axis){.unit = UNIT_COUNT}, 1, 14000, "0|5k|10k|15k|");
    assert_ticks((struct axis){.unit = UNIT_BYTES}, 1, 3000, "0|1 KiB|2 KiB|3 KiB|");
    assert_ticks((struct axis){.unit = UNIT_SECONDS}, 1, 604800, "0|50 h|100 h|150 h|200 h|");
    assert_ticks((struct axis){.log = true}, 100, 1600, "50|100|200|500|1,000|2,000|");
    assert_ticks((struct axis){.unit = UNIT_SECONDS, .log = true}, 3e-6, 2e-4,
                 "1 µs|10 µs|100 µs|1 ms|");
}

TEST(columns_stack_and_carry_their_patterns)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct chart *chart = chart__new(CHART_COLUMNS, (struct axis){.high = 100}, (struct axis){0});

    chart__series(chart, "below", 0);
    chart__add(chart, &(struct datum){.x = 50, .x_end = 51, .y = exactly(1)});
    chart__add(chart, &(struct datum){.x = 70, .x_end = 71, .y = exactly(NAN)});
    chart__series(chart, "above", 1);
    chart__add(chart,
               &(struct datum){.x = 50, .x_end = 51, .y = {3, UNIT_COUNT, QUALITY_ESTIMATE, 0}});
    chart__finish(chart, "title", NULL, out);
    assert_has(out->str, "\"c0\" x=\"50%\" y=\"75%\" width=\"1%\" height=\"25%\"><title>below, 1<");
    assert_has(out->str, "\"c1\" x=\"50%\" y=\"0%\" width=\"1%\" height=\"75%\"><title>above, ~3<");
    assert_has(out->str, "\"stripes\" x=\"50%\" y=\"0%\" width=\"1%\" height=\"75%\"");
    assert_has(out->str, "<text class=\"unknown\" x=\"70.5%\"");
}

TEST(a_line_on_log_axes_breaks_where_a_value_is_unknown)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct chart *chart =
        chart__new(CHART_LINES, (struct axis){.log = true}, (struct axis){.log = true});
    const double values[] = {1, 10, NAN, 1000, 10000};

    chart__series(chart, NULL, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        chart__add(chart, &(struct datum){.x = pow(10, (double)i), .y = exactly(values[i])});
    chart__finish(chart, "title", NULL, out);
    assert_has(out->str, "d=\"M0 100L25 75M75 25L100 0\"");
}

static double any_value(GRand *random)
{
    static const double odd[] = {0, -1, NAN, INFINITY, 1e-300, 1e300};

    if (g_rand_int_range(random, 0, 5))
        return pow(10, g_rand_double_range(random, -1, 1) * g_rand_int_range(random, 0, 20));
    return odd[g_rand_int_range(random, 0, G_N_ELEMENTS(odd))];
}

static struct axis any_axis(GRand *random)
{
    return (struct axis){.unit = g_rand_int_range(random, 0, UNIT_FLOPS + 1),
                         .log = g_rand_boolean(random),
                         .tight = g_rand_boolean(random)};
}

TEST(any_data_stay_inside_their_chart)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 400; round++) {
        g_autoptr(GString) out = g_string_new(NULL);
        struct axis x = any_axis(random), y = any_axis(random);
        struct chart *chart = chart__new(round % 4, x, y);

        for (int series = 0; series < round % 3; series++) {
            chart__series(chart, "<b>", series);
            for (int i = g_rand_int_range(random, 0, 5); i > 0; i--) {
                double from = any_value(random), value = any_value(random);

                chart__add(chart, &(struct datum){.x = from,
                                                  .x_end = 2 * from,
                                                  .y = quantity__of(value, y.unit, i),
                                                  .peak = 2 * value,
                                                  .weight = value});
            }
        }
        chart__finish(chart, "</b>", "<", out);

        g_autofree char *text = text_of(out->str);
        assert_has(text, "</b> <");
    }
}

TEST(an_outlier_among_many_ranks_is_named_and_absent_ranks_are_unknown)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct roster *roster = roster__new(4096, "rank", UNIT_COUNT);

    roster__layer(roster, NULL, 0);
    for (guint rank = 0; rank < 4096 - 32; rank++) {
        struct quantity value = exactly(rank == 777 ? 330 : 10);

        roster__add(roster, rank, label__of("rank %u", rank).text, &value);
    }
    roster__finish(roster, "title", out);

    g_autofree char *text = text_of(out->str);
    assert_has(text, "|mean of 32 (the most in all is 330, in rank 777): 20|");
    assert_has(text, "|rank 4064: ?");
    assert_has(out->str, "<rect class=\"peak\" x=\"18.75%\"");
}

TEST(a_matrix_tells_nothing_from_not_known)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct heatmap *map = heatmap__new(3, UNIT_COUNT);

    heatmap__add(map, 0, 1, exactly(8));
    heatmap__add(map, 2, 0, exactly(2));
    heatmap__add(map, 3, 0, exactly(99));
    heatmap__doubt(map, 2, 3);
    heatmap__finish(map, "title", "from", "to", out);

    g_autofree char *text = text_of(out->str);
    assert_has(text, "|0 → 1: 8|2 → 0: ≥2|2 → 1: ?|2 → 2: ?|");
    assert_has(out->str, "\"h7\" d=\"M1 0.5h1\"");
    assert_has(out->str, "\"h2\" d=\"M0 2.5h1\"");
    assert_has(out->str, "\"h8\" d=\"M1 2.5h2\"");
}

TEST(a_large_matrix_sums_blocks)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct heatmap *map = heatmap__new(4096, UNIT_COUNT);

    for (guint from = 64; from < 96; from++)
        heatmap__add(map, from, 4095, exactly(10));
    heatmap__finish(map, "title", "from", "to", out);
    assert_has(out->str, "a cell sums 32 × 32");
    assert_has(out->str, "\"h7\" d=\"M127 2.5h1\"");
    assert_has(out->str, "</span> 320</li>");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ticks_are_round_in_their_unit),
        cmocka_unit_test(columns_stack_and_carry_their_patterns),
        cmocka_unit_test(a_line_on_log_axes_breaks_where_a_value_is_unknown),
        cmocka_unit_test(any_data_stay_inside_their_chart),
        cmocka_unit_test(an_outlier_among_many_ranks_is_named_and_absent_ranks_are_unknown),
        cmocka_unit_test(a_matrix_tells_nothing_from_not_known),
        cmocka_unit_test(a_large_matrix_sums_blocks),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
