#include "targets/selector.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* The "!" of operator!= is inside a token, and that of [!z] negates a set. */
static const char *find_separator(const char *item)
{
    struct cxx_scanner scanner = CXX_SCANNER(item);

    while (cxx__next(&scanner)) {
        if (*scanner.token == '!' && scanner.depth == 0 &&
            (scanner.token == item || scanner.token[-1] != '['))
            return scanner.token;
    }
    return NULL;
}

/* In brackets a star makes a pointer, unless it stands alone for arguments: f(int,*), f<*>. */
static bool is_wildcard(const struct cxx_scanner *scanner)
{
    const char *at = scanner->token;

    if (*at == '[')
        return scanner->depth == 0 && at[1] != ']';
    if (*at != '*' || scanner->depth <= 0)
        return *at == '*' || *at == '?';

    bool alone = strchr("(<,", at[-1]) && at[1] && strchr(")>,", at[1]);
    return alone && !g_str_has_prefix(at, "*)(") && !g_str_has_prefix(at, "*)[");
}

static char *make_pattern(const char *key)
{
    struct cxx_scanner scanner = CXX_SCANNER(key);
    GString *pattern = g_string_new(NULL);
    bool has_wildcard = false;

    while (cxx__next(&scanner)) {
        bool wildcard = is_wildcard(&scanner);

        has_wildcard |= wildcard;
        for (size_t i = 0; i < scanner.length; i++) {
            if (!wildcard && strchr("*[\\", scanner.token[i]))
                g_string_append_c(pattern, '\\');
            g_string_append_c(pattern, scanner.token[i]);
        }
    }
    return g_string_free(pattern, !has_wildcard);
}

static void note_cxx_syntax(struct selector *selector)
{
    struct cxx_scanner scanner = CXX_SCANNER(selector->key);
    const char *parameters = cxx__parameters(selector->key);

    selector->has_parameters = *parameters != '\0';
    while (cxx__next(&scanner)) {
        bool is_operator =
            scanner.length > 1 && !cxx__is_word_byte(scanner.token[scanner.length - 1]);

        selector->is_cxx |= is_operator || strchr(":(<", *scanner.token);
        selector->has_templates |= *scanner.token == '<' && scanner.token < parameters;
    }
}

/* The second pattern lets "libblas" and "libblas.so.3" stand for libblas.so.3.11.0. */
static void add_library(GStrvBuilder *patterns, const char *prefix, const char *library)
{
    g_autofree char *whole = g_strconcat(prefix, library, NULL);
    g_autofree char *versioned = g_strconcat(whole, strstr(library, ".so") ? ".*" : ".so*", NULL);

    g_strv_builder_add_many(patterns, whole, versioned, NULL);
}

static void set_library(struct selector *selector, const char *library)
{
    g_autoptr(GStrvBuilder) patterns = g_strv_builder_new();

    selector->library_is_path = strchr(library, '/') != NULL;
    add_library(patterns, "", library);
    add_library(patterns, selector->library_is_path ? "*/" : "lib", library);
    if (selector->library_is_path) {
        /* A process's map shows absolute paths with their links resolved. */
        char *resolved = realpath(library, NULL);

        if (resolved)
            g_strv_builder_add(patterns, resolved);
        free(resolved);
    }
    selector->libraries = g_strv_builder_end(patterns);
}

static bool check(const struct selector *selector, GError **error)
{
    const char *set = strrchr(selector->key, '[');

    if (selector->name == selector->text + 1)
        return error__usage(error, "'%s' has no library before the '!'; write LIBRARY!FUNCTION",
                            selector->text);
    if (*selector->key == '\0')
        return error__usage(error, "'%s' names no function; write FUNCTION or LIBRARY!FUNCTION",
                            selector->text);
    if (find_separator(selector->name))
        return error__usage(error, "'%s' has more than one '!'; write LIBRARY!FUNCTION",
                            selector->text);
    if (set && !strchr(set, ']'))
        return error__usage(error, "the '[' in '%s' is not closed; write a set as in [sd]gemm_",
                            selector->text);
    return true;
}

struct selector *selector__parse(const char *item, GError **error)
{
    struct selector *selector = g_new0(struct selector, 1);

    selector->text = g_strdup(item);
    const char *separator = find_separator(selector->text);
    selector->name = separator ? separator + 1 : selector->text;
    selector->key = cxx__normalize(selector->name);
    if (!check(selector, error)) {
        selector__free(selector);
        return NULL;
    }
    if (separator) {
        g_autofree char *library = g_strndup(item, separator - selector->text);
        set_library(selector, library);
    }
    selector->pattern = make_pattern(selector->key);
    note_cxx_syntax(selector);
    return selector;
}

void selector__free(struct selector *selector)
{
    g_free(selector->text);
    g_free(selector->key);
    g_free(selector->pattern);
    g_strfreev(selector->libraries);
    g_free(selector);
}

bool selector__accepts_file(const struct selector *selector, const char *path, const char *soname)
{
    if (!selector->libraries)
        return true;

    const char *slash = strrchr(path, '/');
    const char *file = slash && !selector->library_is_path ? slash + 1 : path;
    for (char **pattern = selector->libraries; *pattern; pattern++) {
        if (fnmatch(*pattern, file, 0) == 0 || (soname && fnmatch(*pattern, soname, 0) == 0))
            return true;
    }
    return false;
}

bool selector__matches(const struct selector *selector, const char *text)
{
    return fnmatch(selector->pattern, text, 0) == 0;
}

/* A pattern sees only the parts that it spells, so that *::solve* does not match f(ns::solver). */
bool selector__matches_forms(const struct selector *selector, const struct cxx_forms *forms)
{
    char *const *text = forms->text[selector->has_templates];

    if (!selector->has_parameters)
        return selector__matches(selector, text[CXX_NAME]);
    return selector__matches(selector, text[CXX_PARAMETERS]) ||
           selector__matches(selector, text[CXX_QUALIFIERS]);
}
