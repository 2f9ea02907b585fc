#include "capture/policy.h"
#include "base/clock.h"
#include "unit.h"

#include <glib.h>

#define RATE 0.005

static bool is_shed(const struct load *loads, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(loads[i].family, name))
            return loads[i].shed;
    fail_msg("%s is gone", name);
    return false;
}

TEST(the_hot_routine_goes_and_the_rare_ones_stay)
{
    struct load loads[] = {
        {"long", 30 * MICROSECOND, 900 * MILLISECOND, false},
        {"in progress", 2 * MICROSECOND, 0, false},
        {"hot", 36 * MILLISECOND, MILLISECOND, false},
        {"rare and tiny", 9 * MICROSECOND, 100, false},
    };

    policy__choose(loads, 4, 10 * MICROSECOND, RATE);
    assert_true(is_shed(loads, 4, "hot"));
    assert_false(is_shed(loads, 4, "long"));
    assert_false(is_shed(loads, 4, "in progress"));
    assert_false(is_shed(loads, 4, "rare and tiny"));
}

TEST(the_order_is_by_cost_for_time_explained_not_by_cost)
{
    struct load loads[] = {
        {"costly", 20 * MILLISECOND, SECOND, false},
        {"useless", 10 * MILLISECOND, MILLISECOND, false},
    };

    policy__choose(loads, 2, 25 * MILLISECOND, RATE);
    assert_true(is_shed(loads, 2, "useless"));
    assert_false(is_shed(loads, 2, "costly"));
}

TEST(many_equal_routines_are_shed_although_each_is_negligible)
{
    struct load loads[200];
    unsigned shed = 0;

    for (size_t i = 0; i < 200; i++)
        loads[i] = (struct load){NULL, 100 * MICROSECOND, MICROSECOND, false};
    policy__choose(loads, 200, 5 * MILLISECOND, RATE);
    for (size_t i = 0; i < 200; i++)
        shed += loads[i].shed;
    assert_int_equal(shed, 150);
}

TEST(any_excess_sheds_something_but_never_what_pays_for_itself)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);

    for (int round = 0; round < 2000; round++) {
        struct load loads[40];
        size_t count = g_rand_int_range(random, 1, 41), shed = 0;
        uint64_t cost_ns = 0, window_ns = 0;

        for (size_t i = 0; i < count; i++) {
            loads[i] = (struct load){NULL, 1ULL << g_rand_int_range(random, 8, 25),
                                     1ULL << g_rand_int_range(random, 8, 32), false};
            cost_ns += loads[i].cost_ns;
            window_ns += loads[i].explained_ns;
        }
        policy__choose(loads, count, window_ns * RATE, RATE);
        for (size_t i = 0; i < count; i++) {
            shed += loads[i].shed;
            assert_false(loads[i].shed && loads[i].cost_ns <= RATE / 2 * loads[i].explained_ns);
        }
        if (cost_ns > 2 * RATE * window_ns)
            assert_true(shed > 0);
        if (cost_ns < RATE * window_ns - 1)
            assert_int_equal(shed, 0);
    }
}

TEST(a_repeated_request_sheds_no_bystander)
{
    assert_false(policy__has_more_to_shed(4 * MILLISECOND, 32 * MILLISECOND));
    assert_true(policy__has_more_to_shed(4 * MILLISECOND, 2 * MILLISECOND));
    assert_false(policy__has_more_to_shed(100 * MICROSECOND, 0));
}

TEST(back_off_grows_to_a_minute)
{
    assert_int_equal(policy__back_off(0), SECOND / 4);
    assert_int_equal(policy__back_off(5 * SECOND), SECOND);
    assert_int_equal(policy__back_off(100 * SECOND), 10 * SECOND);
    assert_int_equal(policy__back_off(86400 * SECOND), 60 * SECOND);
}

TEST(samples_a_second_do_not_grow_with_cores)
{
    assert_int_equal(policy__sample_period(0, SECOND), SECOND / 300);
    assert_int_equal(policy__sample_period(128, SECOND), 128 * SECOND / 300);
    assert_int_equal(policy__sample_period(1, 3600 * SECOND), SECOND / 50);
}

static void no_user_takes_all_the_room(G_GNUC_UNUSED void **state)
{
    uint64_t used = 0, own[3] = {0};

    for (int user = 0; user < 3; user++)
        for (; policy__is_fair(own[user], 1, used, 1000); used++)
            own[user]++;
    assert_int_equal(own[0], 800);
    assert_int_equal(own[1], 160);
    assert_int_equal(own[2], 32);
    assert_false(policy__is_fair(0, 1001, 0, 1000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_user_takes_all_the_room),
        cmocka_unit_test(the_hot_routine_goes_and_the_rare_ones_stay),
        cmocka_unit_test(the_order_is_by_cost_for_time_explained_not_by_cost),
        cmocka_unit_test(many_equal_routines_are_shed_although_each_is_negligible),
        cmocka_unit_test(any_excess_sheds_something_but_never_what_pays_for_itself),
        cmocka_unit_test(a_repeated_request_sheds_no_bystander),
        cmocka_unit_test(back_off_grows_to_a_minute),
        cmocka_unit_test(samples_a_second_do_not_grow_with_cores),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
