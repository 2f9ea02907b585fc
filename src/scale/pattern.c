#include "scale/pattern.h"

#include <string.h>

const char *const pattern_of_build[] = {"flags", NULL};
const char *const pattern_of_run[] = {"threads", "size", "program", NULL};

struct expansion {
    const char *const *names, *const *values;
    GString *out;
    unsigned used;      /* 1 << index */
    unsigned automatic; /* the index that {} stands for next */
    char quote;         /* the shell's quotation mark that is open, or 0 */
};

char *pattern__quote(const char *word)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+.,/:@%";

    return *word && !word[strspn(word, plain)] ? g_strdup(word) : g_shell_quote(word);
}

static int index_of(struct expansion *expansion, const char *field)
{
    int count = g_strv_length((char **)expansion->names);

    if (!*field)
        return (int)expansion->automatic < count ? (int)expansion->automatic++ : -1;
    for (int i = 0; i < count; i++)
        if (g_str_equal(field, expansion->names[i]) || (field[0] == '0' + i && !field[1]))
            return i;
    return -1;
}

static bool ends_in_assignment(const GString *text)
{
    gsize start = text->len;

    while (start && !g_ascii_isspace(text->str[start - 1]))
        start--;

    const char *word = text->str + start;
    size_t name = strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");
    return name && (g_str_equal(word + name, "=") || g_str_equal(word + name, "+="));
}

static void insert(struct expansion *expansion, const char *value)
{
    GString *out = expansion->out;
    bool is_assigned = !expansion->quote && ends_in_assignment(out);
    g_autofree char *text = is_assigned ? pattern__quote(value) : g_strdup(value);

    if (g_str_has_suffix(out->str, "./") && value[*value == '\''] == '/')
        g_string_truncate(out, out->len - 2);
    g_string_append(out, text);
}

static bool refuse(const struct expansion *expansion, const char *text, int length, GError **error)
{
    g_autoptr(GString) choices = g_string_new(NULL);

    for (int i = 0; expansion->names[i]; i++)
        g_string_append_printf(choices, "{%d} for the %s, ", i, expansion->names[i]);
    return error__usage(error, "'%.*s' is no placeholder; write %s{{ and }} for braces",
                        MIN(length, 20), text, choices->str);
}

/* Each returns the length of what it has read. */
static size_t take_placeholder(struct expansion *expansion, const char *text, GError **error)
{
    size_t length = strcspn(text, "}");
    g_autofree char *field = length ? g_strndup(text + 1, length - 1) : NULL;
    int index = field && text[length] ? index_of(expansion, field) : -1;

    if (index < 0)
        return refuse(expansion, text, length + 1, error);
    expansion->used |= 1U << index;
    if (expansion->values)
        insert(expansion, expansion->values[index]);
    return length + 1;
}

static size_t take_text(struct expansion *expansion, const char *text)
{
    size_t length = 1;

    if (g_str_has_prefix(text, "${") && (g_ascii_isalpha(text[2]) || text[2] == '_') &&
        strchr(text, '}'))
        length = strcspn(text, "}") + 1;
    else if (*text == '\\' && expansion->quote != '\'' && text[1] && strchr("\"'\\", text[1]))
        length = 2;
    else if (*text == expansion->quote)
        expansion->quote = 0;
    else if (!expansion->quote && strchr("\"'", *text))
        expansion->quote = *text;
    g_string_append_len(expansion->out, text, length);
    return length;
}

static bool expand(struct expansion *expansion, const char *text, GError **error)
{
    for (size_t length; *text; text += length) {
        bool is_brace = strchr("{}", *text);

        if (is_brace && text[1] == *text)
            length = take_text(expansion, text) + 1;
        else if (is_brace)
            length = take_placeholder(expansion, text, error);
        else
            length = take_text(expansion, text);
        if (!length)
            return false;
    }
    return true;
}

bool pattern__check(const char *pattern, const char *const *names, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);

    return expand(&(struct expansion){.names = names, .out = out}, pattern, error);
}

bool pattern__uses(const char *pattern, const char *const *names, unsigned index)
{
    g_autoptr(GString) out = g_string_new(NULL);
    struct expansion expansion = {.names = names, .out = out};

    return expand(&expansion, pattern, NULL) && expansion.used & 1U << index;
}

char *pattern__fill(const char *pattern, const char *const *names, const char *const *values)
{
    struct expansion expansion = {.names = names, .values = values, .out = g_string_new(NULL)};

    expand(&expansion, pattern, NULL);
    return g_string_free(expansion.out, FALSE);
}
