/* Files that are truncated, foreign or damaged. */
#include "support.h"

#include "exercise.h"

#include <elf.h>

static char *intact;
static size_t intact_size;

static int build(void **state)
{
    if (enter_scratch(state) != 0)
        return -1;
    RUN("gcc -O2 -shared -fPIC -Wl,-z,noseparate-code,-z,norelro -o lib.so $FIXTURES/*.c "
        "$FIXTURES/*.S");
    return g_file_get_contents("lib.so", &intact, &intact_size, NULL) ? 0 : -1;
}

static int clean(void **state)
{
    g_free(intact);
    return leave_scratch(state);
}

static void check_refusal(int fd, const char *cause)
{
    g_autoptr(GError) error = NULL;

    assert_null(binary__open(fd, "/lib/odd.so", "/", &error));
    assert_non_null(strstr(error->message, "/lib/odd.so"));
    if (!strstr(error->message, cause))
        fail_msg("%s", error->message);
    close(fd);
}

static int with_byte(size_t offset, char value)
{
    int fd = memory_file(intact, intact_size);

    assert_int_equal(pwrite(fd, &value, 1, (off_t)offset), 1);
    return fd;
}

static void errors_name_the_cause(G_GNUC_UNUSED void **state)
{
    check_refusal(memory_file("", 0), "not an ELF file");
    check_refusal(with_byte(0, '#'), "not an ELF file");
    check_refusal(with_byte(EI_CLASS, ELFCLASS32), "32-bit");
    check_refusal(with_byte(offsetof(Elf64_Ehdr, e_machine), (char)EM_AARCH64), "processor");
    check_refusal(with_byte(offsetof(Elf64_Ehdr, e_type), ET_REL), "neither");
    check_refusal(with_byte(offsetof(Elf64_Ehdr, e_phentsize), 1), "damaged");
    check_refusal(with_byte(offsetof(Elf64_Ehdr, e_phnum) + 1, 2), "limit");
    check_refusal(open(".", O_RDONLY | O_CLOEXEC), "not a regular file");
    for (size_t size = SELFMAG; size < intact_size; size += 37)
        check_refusal(memory_file(intact, size), "truncated");
}

static void a_file_may_shrink_while_it_is_open(G_GNUC_UNUSED void **state)
{
    int fd = memory_file(intact, intact_size);
    struct binary *binary = binary__open(fd, "lib.so", "/", NULL);

    assert_true(exercise(binary, intact_size) > 10);
    for (size_t size = intact_size - 1; size > 0; size /= 2) {
        assert_int_equal(ftruncate(fd, (off_t)size), 0);
        assert_int_equal(exercise(binary, size), 0);
    }
    binary__close(binary);
    close(fd);
}

static void sites_stay_inside_a_damaged_file(G_GNUC_UNUSED void **state)
{
    enum {
        ROUNDS = 300
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int planned = 0;

    for (int round = 0; round < ROUNDS; round++) {
        g_autofree uint8_t *bytes = g_memdup2(intact, intact_size);

        for (int i = 0; i <= round % 100; i++)
            bytes[g_rand_int_range(random, 0, (int)intact_size)] =
                g_rand_boolean(random) ? 0xff : g_rand_int(random);
        planned += exercise_bytes(bytes, intact_size) > 0;
    }
    assert_in_range(planned, ROUNDS / 4, ROUNDS - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_name_the_cause),
        cmocka_unit_test(a_file_may_shrink_while_it_is_open),
        cmocka_unit_test(sites_stay_inside_a_damaged_file),
    };

    return cmocka_run_group_tests(tests, build, clean);
}
