#include "sites/traits.h"

#include "sites/binary_private.h"
#include "sites/known_files.h"
#include "sites/xerbla.h"
#include "targets/symbol.h"

#include <string.h>

enum {
    SEVERAL_ROUTINES = 4,
    MOST_KEPT = 32,
};

enum sign {
    SIGN_THROW = 1 << 0,
    SIGN_LONGJMP = 1 << 1,
    SIGN_XERBLA_SETTER = 1 << 2,
    SIGN_MPI_HANDLER = 1 << 3,
    SIGN_MPI_THROWS = 1 << 4,
    SIGN_SWAPCONTEXT = 1 << 5,
    SIGN_BOOST_CONTEXT = 1 << 6,
    SIGN_CANCEL_TYPE = 1 << 7,
    SIGN_JULIA = 1 << 8,
    SIGN_PYTHON = 1 << 9,
};

/* What the symbols of a file show. */
struct evidence {
    unsigned imported, defined; /* enum sign */
    const char *families[SEVERAL_ROUTINES];
    unsigned family_count;
    bool imports_group_routines, defines_mpi;
    GArray *handlers; /* struct symbol, without names */
    bool handler_is_global;
    GArray *longjmps; /* uint64_t */
};

static bool creates_mpi_handler(const char *name)
{
    if (g_str_has_prefix(name, "_ZN3MPI"))
        return strstr(name, "17Create_errhandler") != NULL;
    if (g_ascii_tolower(name[0]) == 'p')
        name++;
    return g_ascii_strncasecmp(name, "mpi_", 4) == 0 &&
           (strcasestr(name, "_create_errhandler") || strcasestr(name, "mpi_errhandler_create"));
}

static unsigned sign_of(const char *name)
{
    static const struct {
        const char *name;
        enum sign sign;
    } signs[] = {
        {"__cxa_throw", SIGN_THROW},
        {"longjmp", SIGN_LONGJMP},
        {"_longjmp", SIGN_LONGJMP},
        {"siglongjmp", SIGN_LONGJMP},
        {"__longjmp_chk", SIGN_LONGJMP},
        {"mkl_set_xerbla", SIGN_XERBLA_SETTER},
        {"mkl_set_xerbla_", SIGN_XERBLA_SETTER},
        {"MKL_SET_XERBLA", SIGN_XERBLA_SETTER},
        {"octave_set_xerbla_handler", SIGN_XERBLA_SETTER},
        {"openblas_set_xerbla", SIGN_XERBLA_SETTER},
        {"_ZN3MPI23ERRORS_THROW_EXCEPTIONSE", SIGN_MPI_THROWS},
        {"swapcontext", SIGN_SWAPCONTEXT},
        {"jump_fcontext", SIGN_BOOST_CONTEXT},
        {"pthread_setcanceltype", SIGN_CANCEL_TYPE},
        {"jl_init", SIGN_JULIA},
        {"jl_load_repl", SIGN_JULIA},
        {"Py_BytesMain", SIGN_PYTHON},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        if (signs[i].name[0] == name[0] && signs[i].name[1] == name[1] &&
            strcmp(signs[i].name, name) == 0)
            return signs[i].sign;
    }
    return creates_mpi_handler(name) ? SIGN_MPI_HANDLER : 0;
}

static void note_routine(struct evidence *evidence, const struct symbol *symbol)
{
    struct group_member member;
    bool imported = symbol->kind == SYMBOL_IMPORT;

    if (imported ? evidence->imports_group_routines : evidence->family_count == SEVERAL_ROUTINES)
        return;
    /* A bare spelling such as sdot may be anybody's function. */
    if (!strchr(symbol->name, '_') || !groups__find(symbol->name, &member))
        return;
    /* MPI is no numerical library, and neither has nor calls xerbla. */
    if (strcmp(member.group, "MPI") == 0) {
        evidence->defines_mpi |= !imported;
        return;
    }
    if (imported) {
        evidence->imports_group_routines = true;
        return;
    }
    for (unsigned i = 0; i < evidence->family_count; i++) {
        if (strcmp(evidence->families[i], member.family) == 0)
            return;
    }
    evidence->families[evidence->family_count++] = member.family;
}

static void note_handler(struct evidence *evidence, const struct symbol *symbol)
{
    struct symbol handler = *symbol;

    handler.name = NULL;
    evidence->handler_is_global |= !symbol->local;
    if (evidence->handlers->len < MOST_KEPT)
        g_array_append_val(evidence->handlers, handler);
}

static void note_symbol(const struct symbol *symbol, void *context)
{
    struct evidence *evidence = context;

    if (symbol__is_mangled(symbol->name) && !g_str_has_prefix(symbol->name, "_ZN3MPI"))
        return;

    unsigned sign = sign_of(symbol->name);

    *(symbol->kind == SYMBOL_IMPORT ? &evidence->imported : &evidence->defined) |= sign;
    if (symbol->kind == SYMBOL_DATA)
        return;
    note_routine(evidence, symbol);
    if (symbol->kind == SYMBOL_IMPORT)
        return;
    if (sign == SIGN_LONGJMP && evidence->longjmps->len < MOST_KEPT)
        g_array_append_val(evidence->longjmps, symbol->address);
    if (xerbla__is_handler(symbol->name))
        note_handler(evidence, symbol);
}

static bool handlers_are_harmless(const struct image *image, const struct evidence *evidence)
{
    for (guint i = 0; i < evidence->handlers->len; i++) {
        if (!xerbla__only_sets_python_error(image,
                                            &g_array_index(evidence->handlers, struct symbol, i)))
            return false;
    }
    return evidence->handlers->len < MOST_KEPT;
}

/* Every static program holds longjmp, so there only a call of it is a sign. */
static bool may_leave_handler(const struct image *image, const struct evidence *evidence)
{
    if (((evidence->imported | evidence->defined) & SIGN_THROW) ||
        (evidence->imported & SIGN_LONGJMP))
        return true;
    for (guint i = 0; i < evidence->handlers->len; i++) {
        if (xerbla__calls(image, &g_array_index(evidence->handlers, struct symbol, i),
                          evidence->longjmps))
            return true;
    }
    return false;
}

static const char *xerbla_hazard(const struct binary *binary, const struct evidence *evidence)
{
    if (binary->traits.numerical)
        return NULL;
    if (evidence->imported & SIGN_XERBLA_SETTER)
        return "installs a handler for xerbla_";
    if (evidence->handlers->len == 0 || handlers_are_harmless(&binary->image, evidence))
        return NULL;
    /* With BLAS linked in, the handler is most likely that library's own. */
    if (evidence->family_count > 0 && !evidence->imports_group_routines)
        return may_leave_handler(&binary->image, evidence)
                   ? "has an xerbla_ that may throw or jump out"
                   : NULL;
    return evidence->handler_is_global ? "overrides xerbla_" : NULL;
}

static const char *mpi_hazard(const struct binary *binary, const struct evidence *evidence)
{
    /* A program also defines the data that it imports, through a copy relocation. A library that
     * defines these names is an MPI library or a tool that wraps one. */
    unsigned signs = evidence->imported | evidence->defined;

    if (!binary->traits.is_program && (evidence->defined & (SIGN_MPI_HANDLER | SIGN_MPI_THROWS)))
        return NULL;
    if (signs & SIGN_MPI_THROWS)
        return "makes MPI errors throw";
    return signs & SIGN_MPI_HANDLER ? "creates an MPI error handler" : NULL;
}

static const char *stack_hazard(const struct binary *binary, const struct evidence *evidence)
{
    /* A static libc brings pthread_setcanceltype along unasked, but not swapcontext. */
    unsigned linked_in = SIGN_BOOST_CONTEXT | (binary->traits.is_static ? SIGN_SWAPCONTEXT : 0);
    unsigned signs = evidence->imported | (evidence->defined & linked_in);

    if (signs & SIGN_SWAPCONTEXT)
        return "switches stacks with swapcontext";
    if (signs & SIGN_BOOST_CONTEXT)
        return "switches stacks with Boost.Context";
    return signs & SIGN_CANCEL_TYPE ? "may cancel threads asynchronously" : NULL;
}

static const char *find_hazard(const struct binary *binary, enum known_file known,
                               const struct evidence *evidence)
{
    if (binary->image.has_go_sections)
        return "holds Go code, which moves its stacks";
    if (known == KNOWN_JULIA || (evidence->defined & SIGN_JULIA))
        return "runs Julia, which switches stacks";

    const char *hazard = xerbla_hazard(binary, evidence);

    if (hazard || known == KNOWN_MPI)
        return hazard;
    hazard = mpi_hazard(binary, evidence);
    if (hazard || binary->traits.runtime || known != KNOWN_NOTHING)
        return hazard;
    return stack_hazard(binary, evidence);
}

bool traits__read(struct binary *binary)
{
    const struct image *image = &binary->image;
    struct binary_traits *traits = &binary->traits;
    bool has_loader = image__segment(image, PT_INTERP) != NULL;
    g_autoptr(GArray) handlers = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    g_autoptr(GArray) longjmps = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    struct evidence evidence = {.handlers = handlers, .longjmps = longjmps};

    /* Some libraries, libc among them, name a loader so that they can be run. */
    traits->is_program =
        image->header.e_type == ET_EXEC || image->marked_pie || (has_loader && !image->soname);
    traits->is_static = traits->is_program && !has_loader;

    g_autofree char *file_name = g_path_get_basename(binary->path);
    enum known_file known = known_files__find(image->soname ? image->soname : file_name);
    /* Its symbols, which are very many, would tell nothing more. */
    bool is_back_end = known == KNOWN_BACK_END && !traits->is_program;

    if (!is_back_end && !binary__each_symbol(binary, false, note_symbol, &evidence))
        return false;
    binary->may_define_routines = is_back_end || evidence.family_count > 0 || evidence.defines_mpi;
    traits->gpu = known == KNOWN_GPU;
    traits->runtime =
        known == KNOWN_RUNTIME || known == KNOWN_JULIA || (evidence.defined & SIGN_PYTHON);
    traits->numerical =
        is_back_end || (!traits->is_program && evidence.family_count == SEVERAL_ROUTINES);
    traits->hazard = find_hazard(binary, known, &evidence);
    return true;
}
