#include "targets/cxx.h"

#include <string.h>

#define ANONYMOUS "(anonymous namespace)::"

bool cxx__is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '$' || (byte & 0x80);
}

/* The length of what belongs to the keyword "operator" in the text that follows it. */
static size_t operator_length(const char *text)
{
    static const char *const longest_first[] = {
        "<=>", "<<=", ">>=", "->*", "()", "[]", "<<", ">>", "<=", ">=", "==", "!=", "&&",
        "||",  "++",  "--",  "->",  "+=", "-=", "*=", "/=", "%=", "^=", "&=", "|="};
    size_t spaces = strspn(text, " ");

    text += spaces;
    for (size_t i = 0; i < G_N_ELEMENTS(longest_first); i++) {
        if (g_str_has_prefix(text, longest_first[i]))
            return spaces + strlen(longest_first[i]);
    }
    return spaces + (*text && strchr("+-*/%^&|~!=<>,", *text));
}

static size_t token_length(const char *text)
{
    size_t length = 0;

    while (cxx__is_word_byte(text[length]))
        length++;
    if (length == strlen("operator") && g_str_has_prefix(text, "operator"))
        return length + operator_length(text + length);
    return length ? length : *text != '\0';
}

bool cxx__next(struct cxx_scanner *scanner)
{
    if (scanner->length && strchr("(<{", *scanner->token))
        scanner->depth++;
    scanner->token += scanner->length;
    scanner->length = token_length(scanner->token);
    if (scanner->length && strchr(")>}", *scanner->token))
        scanner->depth--;
    return scanner->length > 0;
}

static size_t ignored_length(const char *text)
{
    if (*text == '(' && g_str_has_prefix(text, ANONYMOUS))
        return strlen(ANONYMOUS);
    if (*text == '[' && g_str_has_prefix(text, "[abi:")) {
        size_t length = strcspn(text, "]");
        return text[length] ? length + 1 : 0;
    }
    return 0;
}

char *cxx__normalize(const char *name)
{
    GString *normal = g_string_sized_new(strlen(name));
    bool spaced = false;

    for (const char *at = name; *at;) {
        size_t ignored = ignored_length(at);

        if (ignored || *at == ' ') {
            spaced = true;
            at += MAX(ignored, 1);
            continue;
        }
        if (spaced && normal->len && cxx__is_word_byte(normal->str[normal->len - 1]) &&
            cxx__is_word_byte(*at))
            g_string_append_c(normal, ' ');
        g_string_append_c(normal, *at++);
        spaced = false;
    }
    g_string_replace(normal, "(void)", "()", 0);
    if (g_str_has_prefix(normal->str, "::"))
        g_string_erase(normal, 0, strlen("::"));
    return g_string_free(normal, FALSE);
}

/* Parentheses that a scope follows are not the function's: f(int)::{lambda()#1}::operator(). */
const char *cxx__parameters(const char *name)
{
    struct cxx_scanner scanner = CXX_SCANNER(name);
    const char *opening = NULL;

    while (cxx__next(&scanner)) {
        if (scanner.depth == 0 && *scanner.token == '(')
            opening = scanner.token;
        else if (scanner.depth == 0 && *scanner.token == ':')
            opening = NULL;
    }
    return opening ?: scanner.token;
}

static char *without_templates(const char *name)
{
    struct cxx_scanner scanner = CXX_SCANNER(name);
    GString *bare = g_string_new(NULL);
    bool in_template = false;

    while (cxx__next(&scanner)) {
        if (scanner.depth == 0 && strchr("<>", *scanner.token))
            in_template = *scanner.token == '<';
        else if (!in_template)
            g_string_append_len(bare, scanner.token, (gssize)scanner.length);
    }
    return g_string_free(bare, FALSE);
}

void cxx__forms(const char *demangled, struct cxx_forms *forms)
{
    const char *opening = cxx__parameters(demangled);
    g_autofree char *name = g_strndup(demangled, opening - demangled);
    g_autofree char *bare_name = without_templates(name);
    g_autofree char *qualified = cxx__normalize(opening);
    const char *closing = strrchr(qualified, ')');
    g_autofree char *parameters = g_strndup(qualified, closing ? closing + 1 - qualified : 0);

    for (int templates = 0; templates < 2; templates++) {
        char **text = forms->text[templates];

        text[CXX_NAME] = cxx__normalize(templates ? name : bare_name);
        text[CXX_PARAMETERS] = g_strconcat(text[CXX_NAME], parameters, NULL);
        text[CXX_QUALIFIERS] = g_strconcat(text[CXX_NAME], qualified, NULL);
    }
}

void cxx__clear_forms(struct cxx_forms *forms)
{
    for (int templates = 0; templates < 2; templates++) {
        for (int detail = 0; detail < CXX_DETAILS; detail++)
            g_free(g_steal_pointer(&forms->text[templates][detail]));
    }
}

char *cxx__unqualified(const char *name)
{
    g_autofree char *head = g_strndup(name, cxx__parameters(name) - name);
    g_autofree char *bare = without_templates(head);
    const char *scope = g_strrstr(bare, "::");

    return g_strdup(scope ? scope + strlen("::") : bare);
}
