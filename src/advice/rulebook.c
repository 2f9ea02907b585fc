#include "advice/rulebook_private.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_RULES 1000
#define LARGEST_FILE (256 << 10)
#define SUFFIX ".lua"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const struct {
    const char *name, *text;
} built_in[] = {
#include "advice/rules.inc"
};

static void free_file(void *data)
{
    struct rule_file *file = data;

    g_free(file->name);
    g_free(file->script.path);
    g_bytes_unref(file->script.text);
    g_free(file->failure);
    g_free(file);
}

static gboolean has_name(const void *file, const void *name)
{
    return g_str_equal(((const struct rule_file *)file)->name, name);
}

/* Takes over `path`. */
static struct rule_file *add_file(struct rulebook *rules, const char *file_name, char *path)
{
    struct rule_file *file = g_new0(struct rule_file, 1);
    guint place;

    file->name = g_strndup(file_name, strlen(file_name) - strlen(SUFFIX));
    file->script.path = path;
    if (g_ptr_array_find_with_equal_func(rules->files, file->name, has_name, &place))
        g_ptr_array_remove_index(rules->files, place);
    g_ptr_array_add(rules->files, file);
    return file;
}

/* Returns why not, or NULL. */
static const char *read_text(int fd, GBytes **text)
{
    g_autofree char *bytes = g_malloc0(LARGEST_FILE + 1);
    struct stat status;
    size_t length = 0;
    ssize_t got;

    if (fd < 0 || fstat(fd, &status))
        return g_strerror(errno);
    if (!S_ISREG(status.st_mode))
        return "it is not a regular file";
    while ((got = read(fd, bytes + length, LARGEST_FILE + 1 - length)) > 0)
        length += got;
    if (got < 0)
        return g_strerror(errno);
    if (length > LARGEST_FILE)
        return "it is larger than 256 KiB";
    if (memchr(bytes, 0, length))
        return "it is not text; save Lua source as UTF-8";

    size_t skipped = g_str_has_prefix(bytes, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    *text = g_bytes_new(bytes + skipped, length - skipped);
    return NULL;
}

static void read_file(struct rule_file *file)
{
    int fd = open(file->script.path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    const char *cause = read_text(fd, &file->script.text);

    if (cause)
        file->failure = g_strdup_printf("%s: %s", file->script.path, cause);
    if (fd >= 0)
        close(fd);
}

static bool add_folder(struct rulebook *rules, const char *path, GError **error)
{
    DIR *folder = opendir(path);
    unsigned found = 0;

    if (!folder)
        return error__fail(error, "--rules: cannot read '%s': %s; name a directory of .lua files",
                           path, g_strerror(errno));
    for (struct dirent *entry; rules->files->len <= MOST_RULES && (entry = readdir(folder));) {
        const char *name = entry->d_name;

        if (*name == '.' || !g_str_has_suffix(name, SUFFIX))
            continue;
        read_file(add_file(rules, name, g_build_filename(path, name, NULL)));
        found++;
    }
    closedir(folder);
    if (!found)
        error__print("warning: --rules: '%s' holds no .lua file", path);
    return rules->files->len <= MOST_RULES ||
           error__fail(error, "--rules: with '%s' there are more than %d rules; remove some", path,
                       MOST_RULES);
}

struct rulebook *rulebook__load(char *const *folders, GError **error)
{
    struct rulebook *rules = g_new0(struct rulebook, 1);

    rules->files = g_ptr_array_new_with_free_func(free_file);
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
        add_file(rules, built_in[i].name, g_strconcat("(built in) ", built_in[i].name, NULL))
            ->script.text = g_bytes_new_static(built_in[i].text, strlen(built_in[i].text));
    for (; folders && *folders; folders++) {
        if (!add_folder(rules, *folders, error)) {
            rulebook__free(rules);
            return NULL;
        }
    }
    return rules;
}

void rulebook__free(struct rulebook *rules)
{
    if (!rules)
        return;
    g_ptr_array_unref(rules->files);
    g_free(rules);
}

void rulebook__keep_trivial(struct rulebook *rules)
{
    rules->keeps_trivial = true;
}
