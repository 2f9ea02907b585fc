/* Sites that see a routine return without touching its stack. */
#include "sites/binary_private.h"

#include "base/order.h"
#include "sites/cfi.h"
#include "sites/flow.h"

enum {
    MOST_PARTS = 64,
    MOST_BYTES = 2 * IMAGE_LARGEST_FUNCTION,
    MOST_INDIRECT_JUMPS = 1024, /* in one part */
};

/* A function, or a piece that was split off one. */
struct part {
    uint8_t *bytes;
    struct flow *flow;
    struct fde fde;
    bool described; /* `fde` is valid */
    bool bounded;   /* its end is known, and not a guess */
    bool filled;
    guint exits_seen;
};

struct walk {
    struct binary *binary;
    GPtrArray *parts;
    uint64_t bytes;
    bool complete;
};

static void free_part(void *pointer)
{
    struct part *part = pointer;

    flow__free(part->flow);
    fde__clear(&part->fde);
    g_free(part->bytes);
    g_free(part);
}

/* Reads the part around `address`. Without unwind tables, it starts there and is `size` long, if
 * that is not 0. */
static struct part *read_part(struct binary *binary, uint64_t address, uint64_t size)
{
    struct part *part = g_new0(struct part, 1);
    struct code code;

    part->described = binary__find_fde(binary, address, &part->fde);
    part->bounded = part->described || size != 0;
    if (part->described) {
        address = part->fde.start;
        size = part->fde.end - part->fde.start;
    } else if (size == 0) {
        size = MIN(part->fde.end - address, IMAGE_LONGEST_GUESS);
    }
    part->bytes = image__code(&binary->image, address, size, &code);
    /* The entry of a signal frame starts a byte before its code. */
    if (!part->bytes || (part->described && part->fde.is_signal_frame)) {
        free_part(part);
        return NULL;
    }
    part->flow = flow__new(&code);
    return part;
}

static bool starts_inside_frame(const struct fde *fde)
{
    return !frame_rule__is_bare(cfi__rule(fde, fde->start));
}

/* Whether code may be reached other than by direct jumps. */
static bool has_hidden_code(const struct part *part)
{
    return part->flow->indirect_jumps->len > 0 ||
           (part->described && (part->fde.has_handlers || starts_inside_frame(&part->fde)));
}

/* Compilers put no data between instructions, but assembly without unwind tables may. */
static bool fill(const struct binary *binary, struct part *part)
{
    part->filled = true;
    if (!flow__has_gaps(part->flow))
        return true;
    return (part->described || (part->bounded && binary->image.has_go_sections)) &&
           flow__fill_gaps(part->flow);
}

static void enter(struct walk *walk, uint64_t address, uint64_t size)
{
    for (guint i = 0; i < walk->parts->len; i++) {
        struct part *part = walk->parts->pdata[i];

        if (code__holds(&part->flow->code, address)) {
            flow__follow(part->flow, address);
            return;
        }
    }

    struct part *part = NULL;

    if (walk->parts->len < MOST_PARTS && walk->bytes < MOST_BYTES &&
        !image__stub_slot(&walk->binary->image, address))
        part = read_part(walk->binary, address, size);
    if (!part) {
        walk->complete = false;
        return;
    }
    walk->bytes += part->flow->code.size;
    g_ptr_array_add(walk->parts, part);
    flow__follow(part->flow, address);
}

/* Only a jump table or an exception may lead to a cold part. Its entry in .eh_frame follows that of
 * its function, and starts with the frame already open. */
static void enter_cold_part(struct walk *walk, const struct part *part)
{
    g_auto(fde_t) next = {0};

    if (part->described && !starts_inside_frame(&part->fde) &&
        fde__read(&walk->binary->image, part->fde.next_record, &next) && !next.is_signal_frame) {
        struct frame_rule rule = cfi__rule(&next, next.start);

        if (rule.cfa != CFA_OUTERMOST && !frame_rule__is_bare(rule) &&
            !image__stub_slot(&walk->binary->image, next.start + ARCH_LONGEST_STUB))
            enter(walk, next.start, 0);
    }
}

/* Returns whether there was anything left to do. */
static bool advance(struct walk *walk, struct part *part)
{
    if (part->exits_seen < part->flow->exits->len) {
        while (part->exits_seen < part->flow->exits->len)
            enter(walk, g_array_index(part->flow->exits, uint64_t, part->exits_seen++), 0);
        return true;
    }
    if (part->filled || !has_hidden_code(part))
        return false;
    if (!fill(walk->binary, part))
        walk->complete = false;
    enter_cold_part(walk, part);
    return true;
}

/* With its frame still open, a function cannot be leaving. */
static bool may_leave_by_pointer(const struct part *part)
{
    GArray *jumps = part->flow->indirect_jumps;

    if (jumps->len > (part->described ? MOST_INDIRECT_JUMPS : 0))
        return true;
    for (guint i = 0; i < jumps->len; i++) {
        struct frame_rule rule =
            cfi__rule(&part->fde, g_array_index(jumps, struct instruction, i).address);

        if (rule.cfa == CFA_UNKNOWN || frame_rule__is_bare(rule))
            return true;
    }
    return false;
}

static bool add_sites(const struct binary *binary, const struct part *part, GArray *sites)
{
    const struct flow *flow = part->flow;
    bool complete = !may_leave_by_pointer(part);

    /* After bytes that are no instruction, no boundary that was found can be trusted. */
    if (flow->broken)
        return false;
    for (guint i = 0; i < flow->returns->len; i++) {
        const struct instruction *found = &g_array_index(flow->returns, struct instruction, i);
        struct site site = binary__site(binary, found);

        if (found->probeable && flow__is_boundary(flow, found->address))
            g_array_append_val(sites, site);
        else
            complete = false;
    }
    return complete;
}

/* Parts whose size was guessed may overlap. */
static void append_each_once(GArray *found, GArray *sites)
{
    g_array_sort(found, order__by_uint64);
    for (guint i = 0; i < found->len; i++) {
        const struct site *site = &g_array_index(found, struct site, i);

        if (i == 0 || site[-1].offset != site->offset)
            g_array_append_vals(sites, site, 1);
    }
}

static bool add_body_returns(struct binary *binary, const struct body *body, GArray *sites)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(free_part);
    struct walk walk = {.binary = binary, .parts = parts, .complete = true};
    uint64_t address;

    if (!image__code_address(&binary->image, body->start, &address))
        return false;
    enter(&walk, address, body->size);
    for (bool busy = true; busy;) {
        busy = false;
        for (guint i = 0; i < parts->len; i++)
            busy |= advance(&walk, parts->pdata[i]);
    }
    for (guint i = 0; i < parts->len; i++)
        walk.complete &= add_sites(binary, parts->pdata[i], sites);
    return walk.complete;
}

bool plan__returns(struct binary *binary, const struct routine_plan *routine, GArray *sites)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct site));
    bool complete = routine->bodies->len > 0;

    for (guint i = 0; i < routine->bodies->len; i++)
        complete &=
            add_body_returns(binary, &g_array_index(routine->bodies, struct body, i), found);
    append_each_once(found, sites);
    return complete;
}

static struct part *read_function_around(struct binary *binary, uint64_t address)
{
    g_auto(fde_t) fde = {0};
    uint64_t start, end;

    if (binary__find_fde(binary, address, &fde))
        return read_part(binary, address, 0);
    if (symbols__function_at(&binary->image, address, &start, &end))
        return read_part(binary, start, end - start);
    return NULL;
}

bool plan__landing(struct binary *binary, uint64_t offset, struct site *site)
{
    uint64_t address;
    struct instruction instruction;

    if (!image__code_address(&binary->image, offset, &address))
        return false;

    struct part *part = read_function_around(binary, address);

    if (!part)
        return false;
    flow__follow(part->flow, part->flow->code.address);
    if (!flow__is_boundary(part->flow, address) && has_hidden_code(part))
        fill(binary, part);

    bool found = !part->flow->broken && flow__is_boundary(part->flow, address) &&
                 flow__follows_call(part->flow, address) &&
                 arch__decode(&part->flow->code, address, &instruction) && instruction.probeable;

    if (found)
        *site = binary__site(binary, &instruction);
    free_part(part);
    return found;
}
