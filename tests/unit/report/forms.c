/* Saving, packing and copying change no report. */
#include "print.h"
#include "profile/detailed.h"
#include "profile/folder.h"
#include "profile/pack.h"
#include "profile/store.h"

static void assert_same_reports(const struct profile *one, const struct profile *other)
{
    static const char *const formats[] = {"text", "csv", "json", "html"};

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *expected = print_with(one, formats[i], 100, true);
        g_autofree char *found = print_with(other, formats[i], 100, true);

        assert_string_equal(found, expected);
    }
}

/* With some ranks of MPI. */
static struct profile *any_job(guint32 seed)
{
    struct profile *profile = any_detailed_profile(seed, 40);

    for (guint i = 0; i < profile->routines->len; i++) {
        struct routine *routine = profile->routines->pdata[i];

        if (!routine->group && seed % 2)
            routine->group = g_strdup("MPI");
    }
    return profile;
}

TEST(a_profile_that_is_saved_packed_and_merged_reads_the_same)
{
    g_autofree char *path = in_folder("any.peak");

    for (guint32 seed = 0; seed < SEEDS / 4; seed++) {
        AUTO_PROFILE plain = any_job(seed);
        AUTO_PROFILE packed = any_job(seed);
        struct profile *part = any_job(seed + SEEDS);

        for (guint i = 0; i < packed->processes->len; i++)
            process__pack(packed->processes->pdata[i]);
        assert_true(profile__save(part, path, NULL));
        profile__merge(plain, part);
        profile__merge(packed, profile__load_packed(path, NULL));
        assert_true(profile__save(packed, path, NULL));
        assert_same_reports(plain, packed);

        AUTO_PROFILE again = profile__load(path, NULL);
        assert_same_reports(plain, again);
    }
}

TEST(a_copy_reads_the_same_after_the_original_is_gone)
{
    for (guint32 seed = 0; seed < SEEDS / 4; seed++) {
        AUTO_PROFILE expected = any_detailed_profile(seed, 40);
        AUTO_PROFILE copy = profile__new();
        struct profile *original = any_detailed_profile(seed, 40);

        routine_in(copy, "/shifts/every/index", "unused");
        run__copy(first_run(original), original, copy);
        for (guint i = 0; i < original->processes->len; i++)
            g_ptr_array_add(copy->processes,
                            process__copy(original->processes->pdata[i], original, copy));
        profile__free(original);

        g_autofree char *one = print(expected, "json"), *other = print(copy, "json");
        assert_string_equal(one, other);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_profile_that_is_saved_packed_and_merged_reads_the_same),
        cmocka_unit_test(a_copy_reads_the_same_after_the_original_is_gone),
    };

    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
