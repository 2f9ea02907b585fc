#include "monitor/textfile.h"

#include "monitor/exposition.h"
#include "monitor/folder.h"
#include "monitor/worker.h"

#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

struct textfile {
    char *path, *directory, *name;
    struct worker *writer;
    GBytes *_Atomic offered; /* NULL once the writer has taken it */
    atomic_bool closing;

    /* The writer's: */
    GBytes *page;
    uint64_t written; /* a generation */
    int result;
};

static void write_page(void *context)
{
    struct textfile *textfile = context;
    bool closing = textfile->closing;
    GBytes *page = atomic_exchange(&textfile->offered, NULL);
    GError *error = NULL;

    if (page) {
        g_bytes_unref(textfile->page);
        textfile->page = page;
    }
    if (!textfile->page || (!page && !closing))
        return;

    g_autoptr(GBytes) text =
        exposition__text(textfile->page, closing ? EVERY_GENERATION : textfile->written);
    int folder = textfile->result = folder__open(textfile->directory);
    if (folder >= 0) {
        textfile->result = folder__replace(folder, textfile->name, text,
                                           (struct file_traits){.owner = -1, .mode = 0644});
        close(folder);
    }
    if (!textfile->result) {
        textfile->written = exposition__generation(textfile->page);
        return;
    }
    error__fail(&error, "cannot write '%s': %s; trying again at each interval", textfile->path,
                g_strerror(-textfile->result));
    worker__fail(textfile->writer, error);
}

static void free_textfile(struct textfile *textfile)
{
    g_bytes_unref(textfile->page);
    g_free(textfile->path);
    g_free(textfile->directory);
    g_free(textfile->name);
    g_free(textfile);
}

struct textfile *textfile__open(const char *path, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(path);
    struct stat status;

    /* Renaming a file over /dev/stdout or /dev/null would replace them for the whole machine. */
    if (!*path || g_str_has_suffix(path, "/") ||
        (!lstat(path, &status) && !S_ISREG(status.st_mode))) {
        error__usage(error, "--textfile: '%s' is not a plain file; name one, such as peak.prom",
                     path);
        return NULL;
    }

    struct textfile *textfile = g_new0(struct textfile, 1);
    textfile->path = g_strdup(path);
    textfile->name = g_path_get_basename(path);
    if ((textfile->directory = folder__check(directory, "--textfile", error)) &&
        (textfile->writer = worker__start("textfile", write_page, textfile, error)))
        return textfile;
    free_textfile(textfile);
    return NULL;
}

void textfile__publish(struct textfile *textfile, GBytes *page)
{
    g_bytes_unref(atomic_exchange(&textfile->offered, g_bytes_ref(page)));
    worker__wake(textfile->writer);
}

uint64_t textfile__failures(const struct textfile *textfile)
{
    return worker__failures(textfile->writer);
}

bool textfile__close(struct textfile *textfile, uint64_t patience_ns, GError **error)
{
    textfile->closing = true;
    if (!worker__stop(textfile->writer, patience_ns))
        return error__fail(error, "'%s' does not answer; check its file system", textfile->path);

    bool written = !textfile->result ||
                   error__fail(error, "'%s' is out of date, for the reason above", textfile->path);
    free_textfile(textfile);
    return written;
}
