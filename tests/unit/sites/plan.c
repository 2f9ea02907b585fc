/* Plans for small files that are built here. Expected addresses come from nm. */
#include "support.h"

#define SOURCES "$FIXTURES/routines.c $FIXTURES/shapes.S"

static int build(void **state)
{
    if (enter_scratch(state) != 0)
        return -1;
    RUN("gcc -O2 -shared -fPIC -Wl,--build-id -o lib.so " SOURCES);
    RUN("gcc -O1 -shared -fPIC -Wl,--build-id=none -o no-id.so " SOURCES);
    return 0;
}

static uint64_t address_of(const char *path, const char *symbol)
{
    g_autofree char *line = shell("nm %s | grep ' %s$'", path, symbol);

    return g_ascii_strtoull(line, NULL, 16);
}

static void aliases_share_a_plan(G_GNUC_UNUSED void **state)
{
    g_auto(planned_file) groups = plan_file("lib.so", NULL);
    g_auto(planned_file) named = plan_file("lib.so", "my_product,sdot");
    const struct routine_plan *dgemm = plan_named(&groups, "dgemm_");

    assert_int_equal(groups.plans->len, 1);
    assert_int_equal(dgemm->bodies->len, 1);
    assert_int_equal(body_of(dgemm, 0)->start, address_of("lib.so", "dgemm_"));
    assert_string_equal(plan_named(&named, "my_product")->group, "BLAS");
    assert_ptr_equal(plan_named(&named, "my_product")->family, dgemm->family);
    assert_null(plan_named(&named, "sdot")->group);
}

static void namesakes_and_variants_are_bodies(G_GNUC_UNUSED void **state)
{
    g_auto(planned_file) file = plan_file("lib.so", "namesake,chosen");
    const struct routine_plan *chosen = plan_named(&file, "chosen");
    uint64_t first = body_of(chosen, 0)->start, second = body_of(chosen, 1)->start;
    uint64_t plain = address_of("lib.so", "plain_variant");

    assert_int_equal(plan_named(&file, "namesake")->bodies->len, 2);
    assert_int_equal(chosen->bodies->len, 2);
    assert_true(first == plain || second == plain);
    assert_int_equal(first == plain ? second : first, address_of("lib.so", "exported_variant"));
}

static void what_is_unsafe_has_a_problem(G_GNUC_UNUSED void **state)
{
    g_auto(planned_file) file = plan_file("lib.so", "looked_up,table_in_text,split_off");

    assert_int_equal(file.plans->len, 3);
    for (guint i = 0; i < file.plans->len; i++) {
        const struct routine_plan *plan = file.plans->pdata[i];

        assert_non_null(plan->problem);
        assert_int_equal(plan->bodies->len, 0);
    }
}

static void a_loop_through_a_cold_part_keeps_the_site_first(G_GNUC_UNUSED void **state)
{
    g_auto(planned_file) file = plan_file("lib.so", "cold_loop");

    assert_int_equal(body_of(plan_named(&file, "cold_loop"), 0)->entry.offset,
                     address_of("lib.so", "cold_loop"));
}

/* `base` is the address of the file's first byte. */
static void check_returns(const char *path, uint64_t base, const char *name, bool complete)
{
    g_auto(planned_file) file = plan_file(path, name);
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(struct site));
    g_autoptr(GString) found = g_string_new(NULL);
    g_autofree char *marked = shell("nm -n %s | grep ' ret_%s_' | cut -d' ' -f1", path, name);

    assert_int_equal(plan__returns(file.binary, plan_named(&file, name), sites), complete);
    for (guint i = 0; i < sites->len; i++)
        g_string_append_printf(found, "%016lx\n",
                               base + g_array_index(sites, struct site, i).offset);
    assert_string_equal(found->str, marked);
}

static void finds_every_return(G_GNUC_UNUSED void **state)
{
    check_returns("lib.so", 0, "unsized", true);
    check_returns("lib.so", 0, "tail_caller", true);
    check_returns("lib.so", 0, "switcher", true);
    check_returns("lib.so", 0, "cold_loop", true);
    check_returns("lib.so", 0, "through_plt", false);
    RUN("g++ -O2 -shared -fPIC -o catcher.so $FIXTURES/catcher.cpp");
    check_returns("catcher.so", 0, "catcher", true);
}

static void reads_a_static_program(G_GNUC_UNUSED void **state)
{
    RUN("gcc -O2 -static -Wl,--no-eh-frame-hdr -o static " SOURCES);

    g_auto(planned_file) file = plan_file("static", "_start");

    assert_true(binary__traits(file.binary)->is_static);
    assert_null(binary__traits(file.binary)->hazard);
    assert_non_null(plan_named(&file, "_start")->problem);
    check_returns("static", 0x400000, "switcher", true);
}

static void reads_a_file_without_section_headers(G_GNUC_UNUSED void **state)
{
    RUN("cp lib.so bare.so; dd if=/dev/zero of=bare.so bs=1 seek=60 count=4 conv=notrunc "
        "status=none");

    g_auto(planned_file) bare = plan_file("bare.so", "*");
    g_autofree char *names = shell("nm -D lib.so | grep -E ' (T|i) ' | cut -d' ' -f3 | "
                                   "grep -vE 'unsized|table_in|DGEMM|my_product|^dgemm$'");
    g_auto(GStrv) each = g_strsplit(g_strchomp(names), "\n", 0);

    for (char **name = each; *name; name++)
        plan_named(&bare, *name);
    assert_int_equal(bare.plans->len, g_strv_length(each));
}

static void versions_are_not_part_of_names(G_GNUC_UNUSED void **state)
{
    RUN("echo 'V1 { }; V2 { };' >versions; echo '"
        "__attribute__((symver(\"f@V1\"))) int old(void) { return 1; }"
        "__attribute__((symver(\"f@@V2\"))) int new(void) { return 2; }' >versions.c;"
        "gcc -shared -fPIC -Wl,--version-script=versions -o versions.so versions.c");

    g_auto(planned_file) file = plan_file("versions.so", "f*");

    assert_int_equal(plan_named(&file, "f")->bodies->len, 2);
    for (guint i = 0; i < file.plans->len; i++)
        assert_null(strchr(((struct routine_plan *)file.plans->pdata[i])->name, '@'));
}

/* Runs `command` in a fresh root that holds the stripped /app/lib.so. */
static bool finds_debug_file(const char *library, const char *command)
{
    RUN("rm -rf root; mkdir -p root/app/.debug root/usr/lib/debug/app;"
        "objcopy --only-keep-debug %s lib.debug;"
        "objcopy --strip-all --add-gnu-debuglink=lib.debug %s root/app/lib.so; %s",
        library, library, command);

    g_autofree char *root = g_canonicalize_filename("root", NULL);
    g_auto(planned_file) file = plan_under("root/app/lib.so", "/app/lib.so", root, "plain_variant");

    if (file.plans->len == 0)
        return false;
    assert_int_equal(body_of(file.plans->pdata[0], 0)->start, address_of(library, "plain_variant"));
    return true;
}

static void finds_debug_files(G_GNUC_UNUSED void **state)
{
    assert_false(finds_debug_file("lib.so", "true"));
    assert_true(finds_debug_file("lib.so", "mv lib.debug root/app"));
    assert_true(finds_debug_file("lib.so", "mv lib.debug root/app/.debug"));
    assert_true(finds_debug_file("no-id.so", "mv lib.debug root/usr/lib/debug/app"));
    assert_true(finds_debug_file("lib.so",
                                 "id=$(readelf -n lib.so | sed -n 's,.*Build ID: \\(..\\),\\1/,p');"
                                 "install -D lib.debug root/usr/lib/debug/.build-id/$id.debug"));
}

static void refuses_wrong_debug_files(G_GNUC_UNUSED void **state)
{
    RUN("gcc -O0 -shared -fPIC -Wl,--build-id -o other.so " SOURCES);
    assert_false(finds_debug_file("lib.so", "cp other.so root/app/lib.debug"));
    assert_false(finds_debug_file("no-id.so", "echo >>lib.debug; mv lib.debug root/app"));
    assert_false(finds_debug_file("lib.so", "mkfifo root/app/lib.debug"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(aliases_share_a_plan),
        cmocka_unit_test(namesakes_and_variants_are_bodies),
        cmocka_unit_test(what_is_unsafe_has_a_problem),
        cmocka_unit_test(a_loop_through_a_cold_part_keeps_the_site_first),
        cmocka_unit_test(finds_every_return),
        cmocka_unit_test(reads_a_static_program),
        cmocka_unit_test(reads_a_file_without_section_headers),
        cmocka_unit_test(versions_are_not_part_of_names),
        cmocka_unit_test(finds_debug_files),
        cmocka_unit_test(refuses_wrong_debug_files),
    };

    return cmocka_run_group_tests(tests, build, leave_scratch);
}
