#include "sites/xerbla.h"

#include "sites/flow.h"

#include <string.h>

enum {
    MOST_HARMLESS_CALLS = 16,
    LARGEST_HANDLER = 64 << 10,
};

static const char *skip_prefix(const char *name, const char *prefix)
{
    return g_ascii_strncasecmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : name;
}

bool xerbla__is_handler(const char *name)
{
    static const char *const prefixes[] = {"scipy_", "cblas_", "lapacke_", "p"};

    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        name = skip_prefix(name, prefixes[i]);

    const char *suffix = skip_prefix(name, "xerbla");
    return suffix != name && suffix[strspn(suffix, "_64")] == '\0';
}

static bool calls_only_harmless_imports(const struct image *image, const struct flow *flow)
{
    static const char *const setters[] = {"PyErr_SetString", "PyErr_Format", NULL};
    static const char *const harmless[] = {
        "PyGILState_Ensure", "PyGILState_Release",
        "PyOS_snprintf",     "snprintf",
        "__snprintf_chk",    "strlen",
        "__stack_chk_fail",  NULL,
    };
    bool sets_error = false;

    for (guint i = 0; i < flow->calls->len; i++) {
        const struct instruction *call = &g_array_index(flow->calls, struct instruction, i);
        uint64_t slot = call->indirect ? call->reference : image__stub_slot(image, call->target);
        Elf64_Sym symbol;
        g_autofree char *name = symbols__bound_to(image, slot, &symbol);

        if (!name || symbol.st_shndx != SHN_UNDEF)
            return false;
        if (g_strv_contains(setters, name))
            sets_error = true;
        else if (!g_strv_contains(harmless, name))
            return false;
    }
    return sets_error;
}

bool xerbla__only_sets_python_error(const struct image *image, const struct symbol *handler)
{
    struct code code;
    g_autofree uint8_t *bytes =
        image__code(image, handler->address, MIN(handler->size, LARGEST_HANDLER), &code);

    if (!bytes)
        return false;

    g_autoptr(flow_t) flow = flow__new(&code);

    flow__follow(flow, code.address);
    return !flow->broken && flow->exits->len == 0 && flow->indirect_jumps->len == 0 &&
           flow->calls->len <= MOST_HARMLESS_CALLS && calls_only_harmless_imports(image, flow);
}

bool xerbla__calls(const struct image *image, const struct symbol *handler, GArray *functions)
{
    struct code code;
    g_autofree uint8_t *bytes =
        image__code(image, handler->address, MIN(handler->size, LARGEST_HANDLER), &code);
    struct instruction instruction = {.next = handler->address};

    while (bytes && arch__decode(&code, instruction.next, &instruction)) {
        for (guint i = 0; i < functions->len; i++) {
            if (instruction.target == g_array_index(functions, uint64_t, i))
                return true;
        }
    }
    return false;
}
