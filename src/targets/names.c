#include "targets/names.h"

#include "targets/symbol.h"

#include <stdlib.h>
#include <string.h>

struct names {
    GPtrArray *selectors; /* owns them */
    GHashTable *identities;
    GHashTable *exact; /* key -> chain of selectors */
    GPtrArray *patterns;

    /* A mangled symbol is worth demangling only if it holds one of these identifiers, or if some
     * selector has no such clue. */
    GHashTable *identifiers;
    bool identifier_lengths[SYMBOL_MAX_MANGLED];
    bool demangle_all;

    unsigned exact_unfound;
    struct hints *hints;
    GHashTable *other_files; /* selector -> path */
};

struct candidate {
    const char *path, *soname;
    const char *function; /* the symbol without a clone's suffix */
};

struct names *names__new(void)
{
    struct names *names = g_new0(struct names, 1);

    names->selectors = g_ptr_array_new_with_free_func((GDestroyNotify)selector__free);
    names->identities = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    names->exact = g_hash_table_new(g_str_hash, g_str_equal);
    names->patterns = g_ptr_array_new();
    names->identifiers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    names->hints = hints__new();
    names->other_files = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return names;
}

void names__free(struct names *names)
{
    g_ptr_array_unref(names->selectors);
    g_hash_table_unref(names->identities);
    g_hash_table_unref(names->exact);
    g_ptr_array_unref(names->patterns);
    g_hash_table_unref(names->identifiers);
    hints__free(names->hints);
    g_hash_table_unref(names->other_files);
    g_free(names);
}

/* Operators, lambdas and some classes of std are mangled as codes, not by name. */
static bool is_spelled_when_mangled(const struct selector *selector, const char *identifier)
{
    for (const char *at = identifier; *at; at++) {
        if (!cxx__is_word_byte(*at))
            return false;
    }
    return !g_str_has_prefix(selector->key, "std::");
}

static void index_exact(struct names *names, struct selector *selector)
{
    g_autofree char *identifier = cxx__unqualified(selector->key);
    size_t length = strlen(identifier);

    selector->next = g_hash_table_lookup(names->exact, selector->key);
    g_hash_table_insert(names->exact, selector->key, selector);
    names->exact_unfound++;
    hints__want(names->hints, selector->key);

    if (!is_spelled_when_mangled(selector, identifier)) {
        names->demangle_all |= selector->is_cxx;
    } else if (length < SYMBOL_MAX_MANGLED) {
        names->identifier_lengths[length] = true;
        g_hash_table_add(names->identifiers, g_steal_pointer(&identifier));
    }
}

static bool has_room(const struct names *names, const struct selector *selector, GError **error)
{
    if (names->selectors->len == NAMES_MAX)
        return error__usage(error, "more than %d names; use groups or globs", NAMES_MAX);
    if (selector->pattern && names->patterns->len == NAMES_MAX_PATTERNS)
        return error__usage(error, "more than %d globs; use fewer and wider ones",
                            NAMES_MAX_PATTERNS);
    return true;
}

bool names__add(struct names *names, const char *item, GError **error)
{
    struct selector *selector = selector__parse(item, error);

    if (!selector)
        return false;

    g_autofree char *identity =
        g_strdup_printf("%.*s%s", (int)(selector->name - selector->text), item, selector->key);
    bool repeated = g_hash_table_contains(names->identities, identity);
    if (repeated || !has_room(names, selector, error)) {
        selector__free(selector);
        return repeated;
    }
    g_hash_table_add(names->identities, g_steal_pointer(&identity));
    g_ptr_array_add(names->selectors, selector);
    if (selector->pattern) {
        g_ptr_array_add(names->patterns, selector);
        names->demangle_all |= selector->is_cxx;
    } else {
        index_exact(names, selector);
    }
    return true;
}

/* Called for a selector whose name fits. */
static bool claim(struct names *names, struct selector *selector, const struct candidate *candidate)
{
    if (!selector__accepts_file(selector, candidate->path, candidate->soname)) {
        if (!selector->found && !g_hash_table_contains(names->other_files, selector))
            g_hash_table_insert(names->other_files, selector, g_strdup(candidate->path));
        return false;
    }
    if (!selector->found && !selector->pattern)
        names->exact_unfound--;
    selector->found = true;
    return true;
}

/* Here and below every selector that fits is claimed, so that none is reported as missing. */
static bool match_exact(struct names *names, const char *key, const struct candidate *candidate)
{
    bool matched = false;

    for (struct selector *at = g_hash_table_lookup(names->exact, key); at; at = at->next)
        matched |= claim(names, at, candidate);
    return matched;
}

static bool match_symbol_patterns(struct names *names, const struct candidate *candidate)
{
    bool matched = false;

    for (unsigned i = 0; i < names->patterns->len; i++) {
        struct selector *selector = names->patterns->pdata[i];

        if (selector__matches(selector, candidate->function))
            matched |= claim(names, selector, candidate);
    }
    return matched;
}

static bool match_demangled(struct names *names, const char *demangled,
                            const struct candidate *candidate)
{
    struct cxx_forms forms;
    bool matched = false;

    cxx__forms(demangled, &forms);
    for (int templates = 0; templates < 2; templates++) {
        for (int detail = 0; detail < CXX_DETAILS; detail++)
            matched |= match_exact(names, forms.text[templates][detail], candidate);
    }
    for (unsigned i = 0; i < names->patterns->len; i++) {
        struct selector *selector = names->patterns->pdata[i];

        if (selector__matches_forms(selector, &forms))
            matched |= claim(names, selector, candidate);
    }
    cxx__clear_forms(&forms);
    return matched;
}

static const char *terminated(char *buffer, const char *text, size_t length)
{
    *(char *)mempcpy(buffer, text, length) = '\0';
    return buffer;
}

/* An identifier is mangled as its length and its text. The length may follow another digit, so each
 * digit is tried as its start. */
static bool holds_identifier(const struct names *names, const char *mangled, const char *end)
{
    char buffer[SYMBOL_MAX_MANGLED];

    for (const char *at = mangled; at < end; at++) {
        if (!g_ascii_isdigit(*at))
            continue;

        char *text;
        size_t length = strtoul(at, &text, 10);
        if (length <= (size_t)(end - text) && names->identifier_lengths[length] &&
            g_hash_table_contains(names->identifiers, terminated(buffer, text, length)))
            return true;
    }
    return false;
}

static bool identifier_fits_pattern(const struct names *names, const char *mangled)
{
    char buffer[SYMBOL_MAX_MANGLED];
    size_t length;
    const char *identifier = symbol__identifier(mangled, &length);

    terminated(buffer, identifier, length);
    for (unsigned i = 0; i < names->patterns->len; i++) {
        if (selector__matches(names->patterns->pdata[i], buffer))
            return true;
    }
    return false;
}

static bool needs_demangling(const struct names *names, const char *symbol)
{
    size_t length = strlen(symbol);

    if (!symbol__is_mangled(symbol) || length > SYMBOL_MAX_MANGLED)
        return false;
    return names->demangle_all || holds_identifier(names, symbol, symbol + length) ||
           identifier_fits_pattern(names, symbol);
}

static char *match_function(struct names *names, const struct candidate *candidate)
{
    const char *function = candidate->function;
    bool as_typed = match_exact(names, function, candidate);
    bool matched = match_symbol_patterns(names, candidate);
    g_autofree char *demangled = NULL;

    if (matched || needs_demangling(names, function))
        demangled = symbol__demangle(function);
    if (demangled)
        matched |= match_demangled(names, demangled, candidate);
    if (as_typed || (matched && !demangled))
        return g_strdup(function);
    return matched ? g_steal_pointer(&demangled) : NULL;
}

char *names__match(struct names *names, const char *path, const char *soname, const char *symbol)
{
    size_t length = names->selectors->len ? symbol__function_length(symbol) : 0;

    if (length == 0)
        return NULL;

    g_autofree char *original = symbol[length] ? g_strndup(symbol, length) : NULL;
    struct candidate candidate = {path, soname, original ?: symbol};
    char *name = match_function(names, &candidate);
    if (original && match_exact(names, symbol, &candidate) && !name)
        name = g_strdup(symbol);
    if (names->exact_unfound)
        hints__see(names->hints, candidate.function);
    return name;
}

const GPtrArray *names__selectors(const struct names *names)
{
    return names->selectors;
}

const struct hints *names__hints(const struct names *names)
{
    return names->hints;
}

const char *names__other_file(const struct names *names, const struct selector *selector)
{
    return g_hash_table_lookup(names->other_files, selector);
}
