/* The choice of site, on strings of code. */
#include "support.h"

#include "sites/arguments.h"
#include "sites/entry.h"
#include "sites/flow.h"

enum {
    BASE = 0x1000,
    NONE = -1,
};

static struct code parse(const char *hexadecimal)
{
    static uint8_t bytes[256];
    struct code code = {BASE, bytes, 0};

    for (const char *digit = hexadecimal; *digit; digit += 2) {
        digit += *digit == ' ';
        bytes[code.size++] = 16 * g_ascii_xdigit_value(digit[0]) + g_ascii_xdigit_value(digit[1]);
    }
    return code;
}

static void chooses_entry_sites(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *what, *code;
        int site;
        bool emulated, loops;
        unsigned options;
    } cases[] = {
        {"push", "55 5d c3", 0, true, false, 0},
        {"push r15", "4157 415f c3", 0, true, false, 0},
        {"jump", "e900010000", 0, true, false, 0},
        {"endbr64, push", "f30f1efa 55 5d c3", 4, true, false, 0},
        {"test, branch", "85ff 7e01 c3 c3", 2, true, false, 0},
        {"told not to move", "85ff 7e01 c3 c3", 0, false, false, ENTRY_EARLIEST},
        {"sub rsp before call", "4883ec08 e800010000 4883c408 c3", 0, false, false, 0},
        {"xchg rsp before push", "4894 55 c3", 0, false, false, 0},
        {"system call before branch", "31c0 0f05 7401 c3 c3", 0, false, false, 0},
        {"five-byte nop, push", "0f1f440000 55 5d c3", 5, true, false, 0},
        {"five-byte nop, ret", "0f1f440000 c3", 5, false, false, 0},
        {"lock, ret", "f0ff07 c3", 3, false, false, 0},
        {"VEX, ret", "c5f877 c3", 3, false, false, 0},
        {"notrack jump", "3effe0", NONE, false, false, 0},
        {"int3", "cc c3", NONE, false, false, 0},
        {"cut short", "4883", NONE, false, false, 0},
        {"loop in the entry block", "31c0 ffcf 75fc c3", 0, false, false, 0},
        {"loop to the entry", "ffcf 75fc c3", 0, false, true, 0},
        {"long jump to the entry", "55 5d 7405 e9f7ffffff c3", 0, true, true, 0},
        {"operand that looks like such a jump", "55 b8ebfc0000 5d c3", 0, true, false, 0},
        {"recursion", "55 e8faffffff 5d c3", 0, true, false, 0},
        {"tail call by pointer", "85ff 7402 ffe0 c3", 2, true, false, 0},
        {"jump table", "83ff03 7704 ffe0 c3 c3 c3", 0, false, true, 0},
        {"jump table in a frame", "f30f1efa 53 ffe0 5b c3", 4, true, false, 0},
        {"landing pad that loops", "31c0 ffc0 7401 c3 c3 ebf8", 0, false, false, 0},
        {"Go", "493b6610 7603 55 5d c3 e800010000 ebf0", 6, true, false, ENTRY_GO},
        {"Go without a check", "85ff 7601 c3 c3", 2, true, false, ENTRY_GO},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct code code = parse(cases[i].code);
        struct entry entry = {0};
        int site = entry__choose(&code, cases[i].options, &entry)
                       ? (int)(entry.instruction.address - BASE)
                       : NONE;

        if (site != cases[i].site || entry.instruction.emulated != cases[i].emulated ||
            entry.loops != cases[i].loops)
            fail_msg("%s: site %d, emulated %d, loops %d", cases[i].what, site,
                     entry.instruction.emulated, entry.loops);
    }
}

static void follows_the_first_argument(G_GNUC_UNUSED void **state)
{
    enum {
        RAX = 10,
        RDI = 14
    };
    static const struct {
        const char *what, *code;
        struct argument_needs needs;
        int place;
        bool serves;
    } cases[] = {
        {"only tested", "f30f1efa 85ff", {.values = 1}, 0, true},
        {"copied, then cleared", "4889f8 31ff", {.values = 1}, PLACE_MOVED | RAX, true},
        {"an integer copied", "89f8 31ff", {.values = 1}, PLACE_MOVED | RAX, true},
        {"half a pointer copied", "89f8 31ff", {.pointees = 1}, PLACE_LOST, false},
        {"loaded over itself", "48633f", {.pointees = 1}, PLACE_POINTEE | RDI, true},
        {"the same, for MPI", "48633f", {.all_in_use = true}, PLACE_LOST, false},
        {"loaded twice", "488b3f 488b3f", {.pointees = 1}, PLACE_LOST, false},
        {"its neighbour loaded", "8b7f04", {.pointees = 1}, PLACE_LOST, false},
        {"changed", "83ef65", {.values = 1}, PLACE_LOST, false},
        {"ignored by the function", "31ff", {.all_in_use = true}, PLACE_LOST, true},
        {"the stack overwritten", "48897c2408", {.values = 1 << 6}, 0, false},
        {"the red zone written", "48897c24f8", {.values = 1 << 6}, 0, true},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct code code = parse(cases[i].code);
        struct argument_places places;
        bool serves = arguments__follow(&code, BASE + code.size, &cases[i].needs, &places);

        if (serves != cases[i].serves || places.registers[0] != cases[i].place)
            fail_msg("%s: place %#x, serves %d", cases[i].what, places.registers[0], serves);
    }
}

static void check_instructions(const char *list, bool probeable, bool emulated)
{
    g_auto(GStrv) all = g_strsplit(list, " ", 0);

    for (char **each = all; *each; each++) {
        struct code code = parse(*each);
        struct instruction instruction;

        assert_true(arch__decode(&code, BASE, &instruction));
        assert_int_equal(instruction.next - BASE, code.size);
        if (instruction.probeable != probeable || instruction.emulated != emulated)
            fail_msg("%s is misjudged", *each);
    }
}

static void knows_the_rules_of_the_kernel(G_GNUC_UNUSED void **state)
{
    check_instructions("50 4154 90 eb00 7400 0f8400000000 e800000000 f2e900000000", true, true);
    check_instructions("c3 f3c3 f2c3 6a00 4855 6655 ff37 ffd0 f30f1efa 660fefc0 64488b042528000000",
                       true, false);
    check_instructions("f0ff07 2e7400 3effe0 268b07 368b07 cc cd80 f1 f4 fa e400 6c cf 8ed0 9c 9d "
                       "6690 4190 f390 0f1f440000 660f1f840000000000 0f05 0f0b f3a4 66eb00 cb "
                       "c5f877 c5f9ebc0 62f17c4810c0 e300",
                       false, false);
}

static void gaps_are_filled_only_if_they_are_code(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *code;
        guint returns;
    } cases[] = {
        {"ffe0 31c0 c3 c3", 2},
        {"ffe0 c3 06", 0},                 /* no instruction */
        {"7404 ffe0 c3 b8 ffe0 ffe0", 0},  /* runs into known code */
        {"ffe0 b8c3c3c3c3 c3 ebf9", 0},    /* jumps into an instruction */
        {"488d0502000000 ffe0 c3c3c3", 0}, /* is addressed as data */
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct code code = parse(cases[i].code);
        g_autoptr(flow_t) flow = flow__new(&code);

        flow__follow(flow, BASE);
        assert_int_equal(flow__fill_gaps(flow), cases[i].returns > 0);
        assert_int_equal(flow->returns->len, cases[i].returns);
    }
}

static void a_byte_inside_an_instruction_is_no_boundary(G_GNUC_UNUSED void **state)
{
    struct code code = parse("7401 f3c3");
    g_autoptr(flow_t) flow = flow__new(&code);

    flow__follow(flow, BASE);
    assert_true(flow__is_boundary(flow, BASE + 2));
    assert_false(flow__is_boundary(flow, BASE + 3));
}

static void the_quick_test_misses_no_branch(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint8_t bytes[64];
    struct code code = {BASE, bytes, sizeof bytes};
    int branches = 0;

    for (int round = 0; round < 20000; round++) {
        uint64_t address = BASE + g_rand_int_range(random, 0, sizeof bytes);
        struct instruction found;

        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = g_rand_int(random);
        if (!arch__decode(&code, address, &found) || found.indirect ||
            (found.step != STEP_BRANCH && found.step != STEP_JUMP))
            continue;
        assert_true(arch__may_branch_to(&code, found.target, found.target));
        branches++;
    }
    assert_true(branches > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chooses_entry_sites),
        cmocka_unit_test(follows_the_first_argument),
        cmocka_unit_test(knows_the_rules_of_the_kernel),
        cmocka_unit_test(gaps_are_filled_only_if_they_are_code),
        cmocka_unit_test(a_byte_inside_an_instruction_is_no_boundary),
        cmocka_unit_test(the_quick_test_misses_no_branch),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
