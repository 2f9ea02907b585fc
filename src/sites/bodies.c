#include "sites/bodies.h"

#include "base/order.h"
#include "sites/entry.h"
#include "sites/flow.h"

enum {
    MOST_OUTER_PARTS = 16,
    MOST_RESOLVER_REFERENCES = 256,
};

static const char unreadable[] = "its code cannot be read";
static const char unresolved[] = "it is an IFUNC whose implementations cannot be found";

/* The first function that starts at or after `address`. */
static uint64_t next_start(const struct body_finder *finder, uint64_t address)
{
    guint first = order__first_from(finder->starts, address);

    return first < finder->starts->len ? g_array_index(finder->starts, uint64_t, first)
                                       : UINT64_MAX;
}

/* Assembly often states no size. */
static uint64_t size_of(struct body_finder *finder, const struct symbol *function)
{
    if (function->size)
        return function->size;

    g_auto(fde_t) fde = {0};
    bool described = binary__find_fde(finder->binary, function->address, &fde);
    uint64_t size = MIN(fde.end, next_start(finder, function->address + 1)) - function->address;

    return described ? size : MIN(size, IMAGE_LONGEST_GUESS);
}

static uint8_t *read_code(struct body_finder *finder, uint64_t address, uint64_t size,
                          struct code *code)
{
    uint8_t *bytes = image__code(&finder->binary->image, address, size, code);

    finder->bytes_left -= MIN(finder->bytes_left, code->size);
    return bytes;
}

static bool looks_like_code(const struct code *code)
{
    g_autoptr(flow_t) flow = flow__new(code);

    flow__follow(flow, code->address);
    for (guint i = 0; i < flow->exits->len; i++) {
        if (g_array_index(flow->exits, uint64_t, i) == code->address + code->size)
            return false;
    }
    return !flow->broken && flow->returns->len + flow->exits->len + flow->indirect_jumps->len > 0;
}

/* The compiler may have moved the end of a loop to a cold part. */
static bool outer_part_returns_to(struct body_finder *finder, const struct code *code,
                                  uint64_t site)
{
    g_autoptr(flow_t) flow = flow__new(code);

    flow__follow(flow, code->address);
    for (guint i = 0; i < MIN(flow->exits->len, MOST_OUTER_PARTS); i++) {
        uint64_t target = g_array_index(flow->exits, uint64_t, i);
        g_auto(fde_t) fde = {0};
        struct code part;

        if (!binary__find_fde(finder->binary, target, &fde) ||
            image__stub_slot(&finder->binary->image, target))
            continue;

        g_autofree uint8_t *bytes = read_code(finder, fde.start, fde.end - fde.start, &part);
        if (!bytes || !arch__may_branch_to(&part, code->address + 1, site))
            continue;

        g_autoptr(flow_t) outer = flow__new(&part);
        flow__follow(outer, target);
        for (guint j = 0; j < outer->exits->len; j++) {
            uint64_t back = g_array_index(outer->exits, uint64_t, j);

            if (back > code->address && back <= site)
                return true;
        }
    }
    return false;
}

static bool choose_entry(struct body_finder *finder, const struct code *code, struct entry *entry,
                         struct argument_places *places)
{
    unsigned options = finder->binary->image.has_go_sections ? ENTRY_GO : 0;

    if (!entry__choose(code, options, entry))
        return false;

    uint64_t site = entry->instruction.address;

    if (site == code->address ||
        (arguments__follow(code, site, &finder->needs, places) &&
         next_start(finder, code->address + 1) > site &&
         (entry->instruction.pushes || !outer_part_returns_to(finder, code, site))))
        return true;
    if (!entry__choose(code, options | ENTRY_EARLIEST, entry))
        return false;
    arguments__follow(code, entry->instruction.address, &finder->needs, places);
    return true;
}

static const char *add_body(struct body_finder *finder, const struct symbol *function,
                            GArray *bodies)
{
    uint64_t size = size_of(finder, function);
    struct code code;
    struct entry entry;
    struct argument_places places = {0};

    if (size > IMAGE_LARGEST_FUNCTION)
        return "it is larger than 4 MiB, which is the limit";

    g_autofree uint8_t *bytes = read_code(finder, function->address, size, &code);

    if (!bytes)
        return unreadable;
    if (function->kind == SYMBOL_LABEL && !looks_like_code(&code))
        return "its symbol has no type and may be data";
    if (!choose_entry(finder, &code, &entry, &places))
        return "the kernel cannot probe its first instructions";

    struct body body = {
        .start = binary__code_offset(finder->binary, code.address),
        .size = code.size,
        .entry = binary__site(finder->binary, &entry.instruction),
        .loops_to_entry = entry.loops,
        .arguments = places,
        .signature = finder->signature,
        .grid_distance = finder->grids ? (int64_t)(finder->grids - entry.instruction.address) : 0,
    };

    for (guint i = 0; function->size == 0 && i < bodies->len; i++) {
        if (g_array_index(bodies, struct body, i).start == body.start)
            return NULL;
    }
    g_array_append_val(bodies, body);
    return NULL;
}

/* The function whose address an instruction of a resolver yields, or 0. */
static uint64_t implementation_of(struct body_finder *finder, const struct instruction *instruction)
{
    const struct image *image = &finder->binary->image;
    uint64_t address = instruction->reference;
    g_auto(fde_t) fde = {0};

    /* The address of an exported function is loaded from the GOT. */
    if (!instruction->takes_address) {
        Elf64_Sym symbol;
        g_autofree char *name =
            instruction->indirect ? NULL : symbols__bound_to(image, address, &symbol);

        if (!name || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC)
            return 0;
        return symbol.st_shndx == SHN_UNDEF ? UINT64_MAX : symbol.st_value;
    }
    if (next_start(finder, address) == address ||
        (binary__find_fde(finder->binary, address, &fde) && fde.start == address))
        return address;
    /* Code that is not known to start a function must not be left out in silence. */
    return image__extent(image, address, PF_X).size ? UINT64_MAX : 0;
}

static const char *add_implementations(struct body_finder *finder, const struct symbol *resolver,
                                       GArray *bodies)
{
    struct code code;
    g_autofree uint8_t *bytes =
        read_code(finder, resolver->address, size_of(finder, resolver), &code);
    bool found = false;

    if (!bytes)
        return unreadable;

    g_autoptr(flow_t) flow = flow__new(&code);

    flow__follow(flow, code.address);
    if (flow->broken || flow->exits->len || flow->indirect_jumps->len ||
        flow->references->len > MOST_RESOLVER_REFERENCES)
        return unresolved;
    for (guint i = 0; i < flow->references->len; i++) {
        struct symbol function = {.kind = SYMBOL_FUNCTION};

        function.address =
            implementation_of(finder, &g_array_index(flow->references, struct instruction, i));
        if (function.address == UINT64_MAX)
            return unresolved;
        if (!function.address)
            continue;

        const char *problem = bodies__add(finder, &function, false, bodies);
        if (problem)
            return problem;
        found = true;
    }
    return found ? NULL : unresolved;
}

const char *bodies__add(struct body_finder *finder, const struct symbol *function, bool is_routine,
                        GArray *bodies)
{
    if (finder->bytes_left == 0)
        return "the file's targets hold more than 256 MiB of code, which is the limit";
    if (function->kind == SYMBOL_RESOLVER)
        return add_implementations(finder, function, bodies);
    /* A return probe replaces the word at the stack pointer, whatever that is. */
    if (!is_routine && !binary__may_be_bare(finder->binary, function->address))
        return "it is not entered by a call";
    return add_body(finder, function, bodies);
}
