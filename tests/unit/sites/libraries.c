/* Sites in real libraries, against objdump. In these files, code lies at the offset of its address.
 */
#include "support.h"

/* Maps the address of each instruction to its text. */
static GHashTable *disassemble(const char *path)
{
    GHashTable *listing = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree char *text = shell("objdump -d --no-show-raw-insn %s | grep -P '^ +\\w+:\\t'", path);

    for (char *line = text; *line; line++) {
        uint64_t address = g_ascii_strtoull(line, &line, 16);
        const char *instruction = line + strlen(":\t");

        line = rawmemchr(line, '\n');
        g_hash_table_insert(listing, GSIZE_TO_POINTER(address),
                            g_strndup(instruction, line - instruction));
    }
    return listing;
}

static const char *text_at(GHashTable *listing, uint64_t offset)
{
    return g_hash_table_lookup(listing, GSIZE_TO_POINTER(offset));
}

static bool is_return(const char *text)
{
    return text && (g_str_has_prefix(text, "ret") || g_str_has_prefix(text, "repz ret"));
}

static void check_entry(GHashTable *listing, const struct body *body)
{
    const char *text = text_at(listing, body->entry.offset);

    assert_non_null(text);
    assert_int_equal(body->entry.emulated,
                     g_regex_match_simple("^(push +%|(j\\w+|call) +[0-9a-f]|nop$)", text, 0, 0));
    for (uint64_t offset = body->start; offset < body->entry.offset; offset++) {
        text = text_at(listing, offset);
        assert_false(text && g_regex_match_simple("^(j|call|push|pop|ret)|%rsp$", text, 0, 0));
    }
}

static void check_returns(GHashTable *listing, struct binary *binary,
                          const struct routine_plan *plan)
{
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(struct site));
    const struct body *body = body_of(plan, 0);
    guint listed = 0, inside = 0;

    plan__returns(binary, plan, sites);
    for (guint i = 0; i < sites->len; i++) {
        uint64_t offset = g_array_index(sites, struct site, i).offset;

        assert_true(is_return(text_at(listing, offset)));
        inside += offset - body->start < body->size;
    }
    for (uint64_t offset = body->start; offset < body->start + body->size; offset++)
        listed += is_return(text_at(listing, offset));
    assert_int_equal(inside, listed);
}

/* Returns how many landings were accepted. */
static guint check_landings(GHashTable *listing, struct binary *binary, const struct body *body)
{
    const char *previous = "";
    guint accepted = 0;

    for (uint64_t offset = body->start; offset < body->start + MIN(body->size, 400); offset++) {
        const char *text = text_at(listing, offset);
        struct site site;

        if (plan__landing(binary, offset, &site)) {
            assert_true(text && g_str_has_prefix(previous, "call"));
            assert_int_equal(site.offset, offset);
            accepted++;
        }
        previous = text ? text : previous;
    }
    return accepted;
}

static void sites_agree_with_objdump(void **state)
{
    g_auto(planned_file) file = plan_file(*state, NULL);
    g_autoptr(GHashTable) listing = disassemble(*state);
    guint landings = 0;

    assert_true(binary__traits(file.binary)->numerical);
    assert_null(binary__traits(file.binary)->hazard);
    assert_true(file.plans->len > 100);
    for (guint i = 0; i < file.plans->len; i++) {
        const struct routine_plan *plan = file.plans->pdata[i];

        assert_null(plan->problem);
        assert_non_null(plan->group);
        check_entry(listing, body_of(plan, 0));
        check_returns(listing, file.binary, plan);
        if (i % 32 == 0)
            landings += check_landings(listing, file.binary, body_of(plan, 0));
    }
    assert_true(landings > 0);
}

static void hot_routines_get_emulated_sites(G_GNUC_UNUSED void **state)
{
    static const char *const names[] = {"ddot_", "dscal_", "dcopy_", "dnrm2_", "dswap_"};
    g_auto(planned_file) blas = plan_file(OPENBLAS_BLAS, NULL);
    g_auto(planned_file) whole = plan_file(OPENBLAS_MAIN, NULL);
    g_auto(planned_file) fftw = plan_file(FFTW, NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        assert_true(body_of(plan_named(&blas, names[i]), 0)->entry.emulated);
        assert_true(body_of(plan_named(&whole, names[i]), 0)->entry.emulated);
    }
    assert_true(body_of(plan_named(&fftw, "fftw_execute_dft"), 0)->entry.emulated);
}

static void a_tail_call_by_pointer_is_another_way_out(G_GNUC_UNUSED void **state)
{
    g_auto(planned_file) file = plan_file(OPENBLAS_BLAS, NULL);
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(struct site));

    assert_false(plan__returns(file.binary, plan_named(&file, "ddot_"), sites));
    assert_true(plan__returns(file.binary, plan_named(&file, "dgemm_"), sites));
}

#define AGAINST_OBJDUMP(path)                                                                      \
    {                                                                                              \
        .name = (path), .test_func = sites_agree_with_objdump, .initial_state = (path)             \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        AGAINST_OBJDUMP(OPENBLAS_BLAS),
        AGAINST_OBJDUMP(REFERENCE_BLAS),
        AGAINST_OBJDUMP(FFTW),
        cmocka_unit_test(hot_routines_get_emulated_sites),
        cmocka_unit_test(a_tail_call_by_pointer_is_another_way_out),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
