#include "scale/config.h"

#include "base/input.h"

#include <errno.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NO_BREAK_SPACE "\xC2\xA0"

struct entry {
    const char *section, *key;
    GString *value;
    unsigned line;
    size_t indent;
};

struct config {
    char *path;
    GArray *entries; /* struct entry */
    GStringChunk *names;
    const char *section; /* while it is read */
};

static struct entry *entry_at(const struct config *config, guint index)
{
    return &g_array_index(config->entries, struct entry, index);
}

void config__free(struct config *config)
{
    if (!config)
        return;
    for (guint i = 0; i < config->entries->len; i++)
        g_string_free(entry_at(config, i)->value, TRUE);
    g_array_unref(config->entries);
    g_string_chunk_free(config->names);
    g_free(config->path);
    g_free(config);
}

static bool blame_line(const struct config *config, unsigned line, GError **error)
{
    g_prefix_error(error, "%s, line %u: ", config->path, line);
    return false;
}

/* A comment after a command is left to the shell, where a semicolon starts the next command. */
static char *without_comment(char *value)
{
    for (char *at = value; *at; at++) {
        if (strchr("#;", *at) && at > value && g_ascii_isspace(at[-1])) {
            *at = '\0';
            break;
        }
    }
    return g_strstrip(value);
}

static char *without_quotes(char *value)
{
    char *closing = *value && strchr("\"'", *value) ? strchr(value + 1, *value) : NULL;

    if (!closing || closing[1])
        return value;
    *closing = '\0';
    return value + 1;
}

static bool start_section(struct config *config, char *line, GError **error)
{
    char *end = strchr(without_comment(line), ']');

    if (!end || end[1])
        return error__usage(error, "a section's name stands alone in brackets; write [hotspot]");
    *end = '\0';
    config->section = g_string_chunk_insert_const(config->names, g_strstrip(line + 1));
    return true;
}

/* An indented line goes on with the value above it, unless it plainly sets a key: then it is only
 * untidy. */
static bool read_line(struct config *config, char *line, unsigned number, GError **error)
{
    size_t indent = strspn(line, " \t");
    struct entry *last = config->entries->len ? entry_at(config, config->entries->len - 1) : NULL;

    if (!*g_strstrip(line) || strchr("#;", *line))
        return true;

    char *separator = strpbrk(line, "=:");
    g_autofree char *key = g_strchomp(g_ascii_strdown(line, strcspn(line, "=:")));
    bool is_section = *line == '[' && (!indent || line[1] != ' ');

    if (is_section)
        return start_section(config, line, error);
    if (last && last->section == config->section && indent > last->indent &&
        !(separator && design__has_key(key))) {
        g_string_append_printf(last->value, "%s%s", last->value->len ? "\n" : "",
                               design__is_command(last->key) ? line : without_comment(line));
        return true;
    }
    if (!separator)
        return error__usage(error, "'%.40s' is not a setting; write key = value", line);

    char *value =
        design__is_command(key) ? separator + 1 : without_quotes(without_comment(separator + 1));
    struct entry entry = {config->section, g_string_chunk_insert_const(config->names, key),
                          g_string_new(g_strstrip(value)), number, indent};

    g_array_append_val(config->entries, entry);
    return true;
}

static bool read_lines(struct config *config, const char *text, size_t length, GError **error)
{
    g_autoptr(GString) tidy = g_string_new_len(text, length);

    if (g_str_has_prefix(tidy->str, BYTE_ORDER_MARK))
        g_string_erase(tidy, 0, strlen(BYTE_ORDER_MARK));
    g_string_replace(tidy, NO_BREAK_SPACE, " ", 0);
    g_string_replace(tidy, "\r\n", "\n", 0);

    char *rest = g_strdelimit(tidy->str, "\r", '\n');
    for (unsigned number = 1; rest; number++)
        if (!read_line(config, strsep(&rest, "\n"), number, error))
            return blame_line(config, number, error);
    return true;
}

static bool check_entries(const struct config *config, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct design *scratch = design__new();
    bool good = true;

    for (guint i = 0; good && i < config->entries->len; i++) {
        const struct entry *entry = entry_at(config, i);

        good = design__set(scratch, entry->key, entry->value->str, error) &&
               (g_hash_table_add(seen, g_strjoin("]", entry->section, entry->key, NULL)) ||
                error__usage(error, "it is set twice in this section; remove one"));
        if (!good) {
            g_prefix_error(error, "%.40s: ", entry->key);
            blame_line(config, entry->line, error);
        }
    }
    design__free(scratch);
    return good;
}

struct config *config__parse(const char *path, const char *text, size_t length, GError **error)
{
    struct config *config = g_new(struct config, 1);

    *config = (struct config){g_strdup(path), g_array_new(FALSE, FALSE, sizeof(struct entry)),
                              g_string_chunk_new(64), "hotspot"};
    if (length > (size_t)CONFIG_MOST_KIB << 10)
        error__usage(error, "%s is larger than %d KiB; give a configuration", path,
                     CONFIG_MOST_KIB);
    else if (memchr(text, 0, length))
        error__usage(error, "%s is binary, or in UTF-16; save it as UTF-8", path);
    else if (read_lines(config, text, length, error) && check_entries(config, error))
        return config;
    config__free(config);
    return NULL;
}

struct config *config__read(const char *path, GError **error)
{
    g_autoptr(GString) text = input__read(path, (size_t)CONFIG_MOST_KIB << 10);

    if (text)
        return config__parse(path, text->str, text->len, error);
    error__fail(error, "cannot read %s: %s; name the configuration with -c", path,
                g_strerror(errno));
    return NULL;
}

static bool is_in(const struct entry *entry, const char *section)
{
    return !g_ascii_strcasecmp(entry->section, section);
}

const char *config__program(const struct config *config)
{
    const char *only = NULL;
    bool is_open = true;

    for (guint i = 0; i < config->entries->len; i++) {
        const struct entry *entry = entry_at(config, i);
        bool is_general = is_in(entry, "hotspot") || is_in(entry, "default");

        if (is_general && g_str_equal(entry->key, "program") && entry->value->len)
            return entry->value->str;
        is_open &= !is_in(entry, "hotspot") && (is_general || !only || only == entry->section);
        only = is_general ? only : entry->section;
    }
    return is_open ? only : NULL;
}

bool config__apply(const struct config *config, struct design *design, GError **error)
{
    g_autofree char *name = g_path_get_basename(design->program);
    const char *sections[] = {"default", "hotspot", name};
    bool applies = false;

    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        for (guint j = 0; j < config->entries->len; j++) {
            const struct entry *entry = entry_at(config, j);

            if (is_in(entry, sections[i]) && !g_str_equal(entry->key, "program"))
                design__set(design, entry->key, entry->value->str, NULL);
            applies |= is_in(entry, sections[i]);
        }
    }
    if (applies)
        return true;
    if (!config->entries->len)
        return error__usage(error, "%s sets nothing; add a line such as run = ./{2}", config->path);
    error__usage(error, "this is in [%.40s], which is not for '%s'; name the section [hotspot]",
                 entry_at(config, 0)->section, name);
    return blame_line(config, entry_at(config, 0)->line, error);
}

bool config__blame(const struct config *config, const char *key, GError **error)
{
    for (guint i = config->entries->len; i-- > 0;)
        if (g_str_equal(entry_at(config, i)->key, key))
            return blame_line(config, entry_at(config, i)->line, error);
    g_prefix_error(error, "%s: ", config->path);
    return false;
}
