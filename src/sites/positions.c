#include "sites/positions.h"

#include "base/order.h"
#include "sites/symbols.h"
#include "targets/symbol.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

/* Of scopes inside one another. */
#define DEEPEST_SCOPE 128

struct call {
    uint64_t address; /* of its last byte; the first member, which sorts it */
    uint64_t offset;
    char *symbol;
    bool has_dwarf;
};

struct positions {
    const struct image *image;
    GArray *calls; /* struct call, by address */
    position_visitor *visit;
    void *context;
};

void position__free(void *pointer)
{
    struct position *position = pointer;

    if (!position)
        return;
    g_free(position->function);
    g_free(position->source);
    g_free(position);
}

struct positions *positions__new(const struct image *image, const GArray *offsets,
                                 position_visitor *visit, void *context)
{
    struct positions *positions = g_new(struct positions, 1);

    *positions =
        (struct positions){image, g_array_new(FALSE, FALSE, sizeof(struct call)), visit, context};
    for (guint i = 0; i < offsets->len; i++) {
        struct call call = {.offset = g_array_index(offsets, uint64_t, i)};

        if (image__code_address(image, call.offset - 1, &call.address))
            g_array_append_val(positions->calls, call);
    }
    g_array_sort(positions->calls, order__by_uint64);
    return positions;
}

static struct call *calls_end(const struct positions *positions)
{
    return (struct call *)positions->calls->data + positions->calls->len;
}

static struct call *first_call_from(const struct positions *positions, uint64_t address)
{
    return (struct call *)positions->calls->data + order__first_from(positions->calls, address);
}

/* Of aliases, the public one has fewer underscores in front. */
static void note_symbol(const struct symbol *symbol, void *positions)
{
    if (symbol->kind == SYMBOL_IMPORT || symbol->kind == SYMBOL_DATA)
        return;
    for (struct call *call = first_call_from(positions, symbol->address);
         call < calls_end(positions) && call->address - symbol->address < symbol->size; call++) {
        if (call->symbol && strspn(call->symbol, "_") <= strspn(symbol->name, "_"))
            continue;
        g_free(call->symbol);
        call->symbol = g_strdup(symbol->name);
    }
}

static char *readable(const char *symbol)
{
    return symbol ? symbol__demangle(symbol) ?: g_strdup(symbol) : NULL;
}

void positions__from_symbols(struct positions *positions, int debug)
{
    struct image debug_image;

    if (!positions->calls->len)
        return;
    symbols__each(positions->image, note_symbol, positions);
    if (debug >= 0 && image__open(&debug_image, debug, "", NULL))
        symbols__each(&debug_image, note_symbol, positions);
    for (struct call *call = first_call_from(positions, 0); call < calls_end(positions); call++) {
        g_autofree char *function = readable(call->symbol);

        if (function)
            positions->visit(positions->context, call->offset, &(struct position){function, 0, 0});
    }
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;

    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

/* The innermost function around an address. One that is nested, as OpenMP's regions are, lies
 * outside the code of its parent, so every scope is searched. */
static bool find_function(Dwarf_Die *scope, uint64_t address, int depth, Dwarf_Die *function)
{
    Dwarf_Die child;

    if (depth == DEEPEST_SCOPE || dwarf_child(scope, &child))
        return false;
    do {
        int tag = dwarf_tag(&child);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;

        if ((is_function || tag == DW_TAG_lexical_block || tag == DW_TAG_namespace ||
             tag == DW_TAG_module) &&
            find_function(&child, address, depth + 1, function))
            return true;
        if (is_function && dwarf_haspc(&child, address) > 0) {
            *function = child;
            return true;
        }
    } while (!dwarf_siblingof(&child, &child));
    return false;
}

/* The line is that of an inlined function's own source, so the name must be too. */
static char *function_of(Dwarf_Die *unit, const struct call *call)
{
    Dwarf_Die function;

    if (!find_function(unit, call->address, 0, &function))
        return readable(call->symbol);

    const char *linkage_name = text_of(&function, DW_AT_linkage_name);
    const char *name = text_of(&function, DW_AT_name);

    if (!linkage_name && dwarf_tag(&function) == DW_TAG_subprogram)
        linkage_name = call->symbol;
    if (linkage_name && symbol__is_mangled(linkage_name))
        return readable(linkage_name);
    return name ? g_strdup(name) : readable(call->symbol);
}

static void describe(const struct positions *positions, Dwarf_Die *unit, struct call *call)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, call->address);
    const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    const char *directory = text_of(unit, DW_AT_comp_dir);
    int line = 0;

    if (!file || dwarf_lineno(row, &line))
        return;

    g_autofree char *function = function_of(unit, call);
    g_autofree char *source =
        directory && *directory == '/' ? g_canonicalize_filename(file, directory) : g_strdup(file);

    call->has_dwarf = true;
    positions->visit(positions->context, call->offset,
                     &(struct position){function, source, MAX(line, 0)});
}

/* Clang writes no index of addresses, so each unit is asked. */
void positions__from_dwarf(struct positions *positions, int debug)
{
    Dwarf *dwarf = dwarf_begin(positions->image->fd, DWARF_C_READ);
    Dwarf_CU *cursor = NULL;
    Dwarf_Die unit;

    if (!dwarf && debug >= 0)
        dwarf = dwarf_begin(debug, DWARF_C_READ);
    while (dwarf && positions->calls->len &&
           !dwarf_get_units(dwarf, cursor, &cursor, NULL, NULL, &unit, NULL)) {
        Dwarf_Addr base, start, end;

        for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;) {
            /* The linker moves the ranges of code that it has dropped to 0. */
            for (struct call *call = first_call_from(positions, start);
                 start && call < calls_end(positions) && call->address < end; call++)
                if (!call->has_dwarf)
                    describe(positions, &unit, call);
        }
    }
}
