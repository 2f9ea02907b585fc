#include "targets/symbol.h"

/* Else libiberty declares basename() in conflict with glibc. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

#define DIGITS "0123456789"

/* Each of these skips one dotted part of a suffix, or returns NULL. */
static const char *skip_number(const char *at)
{
    size_t digits = at && *at == '.' ? strspn(at + 1, DIGITS) : 0;

    return digits ? at + 1 + digits : NULL;
}

static const char *skip_word(const char *at, const char *word)
{
    size_t length = strlen(word);

    if (*at != '.' || strncmp(at + 1, word, length) != 0)
        return NULL;
    at += 1 + length;
    return *at == '.' || *at == '\0' ? at : NULL;
}

/* A bare number marks a nested function, such as a procedure that a Fortran one contains. */
static const char *skip_clone_mark(const char *at)
{
    static const char *const words[] = {"constprop", "isra", "lto_priv",   "clone",
                                        "__uniq",    "llvm", "specialized"};

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        const char *next = skip_number(skip_word(at, words[i]));
        if (next)
            return next;
    }
    return skip_number(at) ?: skip_word(at, "localalias");
}

size_t symbol__function_length(const char *symbol)
{
    const char *suffix = strchrnul(symbol, '.');
    const char *at = suffix;

    for (const char *dot = suffix; *dot; dot = strchrnul(dot + 1, '.')) {
        if (skip_word(dot, "cold") || skip_number(skip_word(dot, "part")))
            return 0;
    }
    while (at && *at)
        at = skip_clone_mark(at);
    /* Other dots are part of the name, as in Go's main.run or OpenMP's foo._omp_fn.0. */
    return at ? (size_t)(suffix - symbol) : strlen(symbol);
}

bool symbol__is_mangled(const char *symbol)
{
    return symbol[0] == '_' && symbol[1] == 'Z';
}

struct demangling {
    GString *text;
    jmp_buf too_long;
};

/* Back references let a short symbol expand exponentially. The demangler cannot be told to stop,
 * but in this form it holds only stack memory, so it is safe to jump out of. */
static void collect(const char *piece, size_t length, void *context)
{
    struct demangling *demangling = context;

    if (demangling->text->len + length > SYMBOL_MAX_DEMANGLED)
        longjmp(demangling->too_long, 1);
    g_string_append_len(demangling->text, piece, (gssize)length);
}

static bool demangle(const char *symbol, struct demangling *demangling)
{
    if (setjmp(demangling->too_long))
        return false;
    return cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP, collect,
                                      demangling);
}

char *symbol__demangle(const char *symbol)
{
    if (!symbol__is_mangled(symbol) || strlen(symbol) > SYMBOL_MAX_MANGLED)
        return NULL;

    struct demangling demangling = {.text = g_string_new(NULL)};
    bool done = demangle(symbol, &demangling);
    return g_string_free(demangling.text, !done);
}

const char *symbol__identifier(const char *mangled, size_t *length)
{
    const char *at = mangled + strlen("_Z"), *identifier = at;
    bool nested = *at == 'N';

    /* Qualifiers of a member function, and L for internal linkage. */
    at += strspn(at, "NKVROL");
    *length = 0;
    while (g_ascii_isdigit(*at)) {
        char *text;
        size_t size = strtoul(at, &text, 10);

        if (strnlen(text, size) < size)
            break;
        identifier = text;
        *length = size;
        if (!nested)
            break;
        at = text + size;
        at += *at == 'L';
    }
    return identifier;
}
