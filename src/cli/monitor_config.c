#include "cli/monitor_config.h"

#include "base/input.h"

#include <errno.h>
#include <ini.h>
#include <string.h>

#define MAX_FILE_KIB 64
#define MAX_FILE_SIZE (MAX_FILE_KIB << 10)
#define NO_BREAK_SPACE "\xc2\xa0"

struct reader {
    struct options *options;
    GError *error;
};

/* Without the quotes that a shell would want. The caller owns the result. */
static char *unquote(const char *value)
{
    size_t length = strlen(value);
    bool quoted = length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;

    return quoted ? g_strndup(value + 1, length - 2) : g_strdup(value);
}

static int take_setting(void *context, const char *section, const char *name, const char *value)
{
    struct reader *reader = context;
    g_autofree char *option = g_strdelimit(g_ascii_strdown(name + strspn(name, "-"), -1), "_", '-');
    g_autofree char *text = unquote(value);

    (void)section;
    if (!*text)
        return error__usage(&reader->error, "'%s' has no value; give one, or remove the line",
                            name);
    return options__set(reader->options, option, text, &reader->error);
}

/* Lines are handed over one by one, so that any kind of line end will do. */
static bool read_settings(struct options *options, GString *text, GError **error)
{
    g_string_replace(text, NO_BREAK_SPACE, " ", 0);

    g_auto(GStrv) lines = g_regex_split_simple("\r\n|\r|\n", text->str, G_REGEX_RAW, 0);
    struct reader reader = {options, NULL};

    /* Debian's inih takes these at run time. */
    ini_max_line = MAX_FILE_SIZE + 3;
    ini_inline_comment_prefixes = "#;";
    for (unsigned i = 0; lines[i]; i++) {
        if (!ini_parse_string(lines[i], take_setting, &reader))
            continue;
        if (!reader.error)
            error__usage(&reader.error, "it is not a setting; write name = value");
        g_propagate_prefixed_error(error, reader.error, "%s, line %u: ", options->config, i + 1);
        return false;
    }
    return true;
}

bool monitor_config__read(struct options *options, GError **error)
{
    g_autoptr(GString) text = input__read(options->config, MAX_FILE_SIZE);

    if (!text)
        error__fail(error, "cannot read it: %s; check its name and mode", g_strerror(errno));
    else if (text->len > MAX_FILE_SIZE)
        error__usage(error, "it is larger than %d KiB; give a file of settings", MAX_FILE_KIB);
    else if (strlen(text->str) < text->len)
        error__usage(error, "it is binary, or in UTF-16; save it as UTF-8");
    else
        return read_settings(options, text, error);
    g_prefix_error(error, "%s: ", options->config);
    return false;
}
