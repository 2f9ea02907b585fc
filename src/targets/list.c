#include "targets/list.h"

#include "base/input.h"
#include "targets/cxx.h"

#include <errno.h>
#include <string.h>

#define MAX_FILE_SIZE ((size_t)LIST_MAX_FILE_MIB << 20)

static bool is_quote(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);

    return character == '"' || character == '\'' || character == '`' ||
           type == G_UNICODE_INITIAL_PUNCTUATION || type == G_UNICODE_FINAL_PUNCTUATION;
}

/* Leaves one kind of space and one kind of quote, and drops what is invisible, such as the
 * byte-order marks of joined files. Invalid bytes stay: in a comment they do no harm. */
static char *tidy(const char *line, const char *end)
{
    GString *tidied = g_string_sized_new(end - line);

    while (line < end) {
        gunichar character = g_utf8_get_char_validated(line, end - line);
        bool valid = g_unichar_validate(character);
        const char *next = valid ? g_utf8_next_char(line) : line + 1;

        if (valid && g_unichar_isspace(character))
            g_string_append_c(tidied, ' ');
        else if (valid && is_quote(character))
            g_string_append_c(tidied, '"');
        else if (!valid || g_unichar_type(character) != G_UNICODE_FORMAT)
            g_string_append_len(tidied, line, next - line);
        line = next;
    }
    return g_string_free(tidied, FALSE);
}

static bool starts_with_word(const char *text, const char *word)
{
    return g_str_has_prefix(text, word) && !cxx__is_word_byte(text[strlen(word)]);
}

/* Whether spaces stand inside a C++ name, as in "ns :: f (int) const". */
static bool name_goes_on(const char *item, const char *spaces, const char *next)
{
    if (spaces[-1] == ':' || g_str_has_prefix(next, "::") || *next == '<')
        return true;
    if (*next == '(')
        return !g_str_has_prefix(next, "(anonymous ");
    if (*next == '&' || starts_with_word(next, "const") || starts_with_word(next, "volatile"))
        return memchr(item, ')', spaces - item) != NULL;
    return false;
}

/* Stops early in an item that is too long. */
static bool find_end(const char *item, const char **end)
{
    struct cxx_scanner scanner = CXX_SCANNER(item);

    while (cxx__next(&scanner) && scanner.depth >= 0 && scanner.token - item <= LIST_MAX_ITEM) {
        if (scanner.depth > 0)
            continue;
        if (strchr(",;\"#", *scanner.token))
            break;
        if (*scanner.token != ' ')
            continue;
        scanner.length = strspn(scanner.token, " ");
        if (!name_goes_on(item, scanner.token, scanner.token + scanner.length))
            break;
    }
    *end = scanner.token + (scanner.depth < 0);
    return scanner.depth == 0;
}

static bool check_item(const char *item, bool balanced, GError **error)
{
    if (strlen(item) > LIST_MAX_ITEM)
        return error__usage(error, "a name is longer than %d bytes; shorten it with a *",
                            LIST_MAX_ITEM);
    if (!g_utf8_validate(item, -1, NULL))
        return error__usage(error, "'%s' is not valid UTF-8; retype it, or save it as UTF-8", item);
    for (const char *at = item; *at; at = g_utf8_next_char(at)) {
        if (g_unichar_iscntrl(g_utf8_get_char(at)))
            return error__usage(error, "'%s' holds a control character; retype it", item);
    }
    if (!balanced)
        return error__usage(error, "the brackets in '%s' do not balance; add the missing one",
                            item);
    return true;
}

static bool split_line(const char *line, list_taker *take, void *context, GError **error)
{
    while (true) {
        const char *end;

        line += strspn(line, " ,;\"");
        if (*line == '\0' || *line == '#' || g_str_has_prefix(line, "//"))
            return true;

        bool balanced = find_end(line, &end);
        g_autofree char *item = g_strchomp(g_strndup(line, end - line));
        if (!check_item(item, balanced, error) || !take(item, context, error))
            return false;
        line = end;
    }
}

bool list__split(const char *text, const char *origin, list_taker *take, void *context,
                 GError **error)
{
    for (unsigned number = 1; *text; number++) {
        const char *end = text + strcspn(text, "\r\n");
        g_autofree char *line = tidy(text, end);

        if (!split_line(line, take, context, error)) {
            if (number > 1 || *end)
                g_prefix_error(error, "%s, line %u: ", origin, number);
            else
                g_prefix_error(error, "%s: ", origin);
            return false;
        }
        text = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
    }
    return true;
}

static bool check_size(const GString *bytes, GError **error)
{
    if (!bytes)
        return error__fail(error, "cannot read it: %s; give a file with one function name a line",
                           g_strerror(errno));
    return bytes->len <= MAX_FILE_SIZE ||
           error__usage(error, "it is larger than %d MiB; give a list of function names",
                        LIST_MAX_FILE_MIB);
}

static bool decode(GString *bytes, GError **error)
{
    if (g_str_has_prefix(bytes->str, "\xff\xfe") || g_str_has_prefix(bytes->str, "\xfe\xff")) {
        size_t length;
        g_autofree char *text =
            g_convert(bytes->str, (gssize)bytes->len, "UTF-8", "UTF-16", NULL, &length, NULL);

        if (!text)
            return error__usage(error, "it is not valid UTF-16; save it as UTF-8");
        g_string_append_len(g_string_truncate(bytes, 0), text, (gssize)length);
    }
    if (strlen(bytes->str) < bytes->len)
        return error__usage(error, "it is binary, or text in an unknown encoding; give a UTF-8 "
                                   "file with one function name a line");
    return true;
}

bool list__split_file(const char *path, const char *origin, list_taker *take, void *context,
                      GError **error)
{
    g_autofree char *place = g_strdup_printf("target file '%s' (%s)", path, origin);
    g_autoptr(GString) bytes = input__read(path, MAX_FILE_SIZE);

    if (check_size(bytes, error) && decode(bytes, error))
        return list__split(bytes->str, place, take, context, error);
    g_prefix_error(error, "%s: ", place);
    return false;
}
