#include "top/messages.h"

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MOST_WAITING 100
#define RECENT_NS (30 * SECOND)

struct messages {
    int reader, original;
    GString *unfinished; /* the start of a line */
    GQueue waiting;
    unsigned dropped;
    char *latest;
    uint64_t latest_ns;
};

struct messages *messages__divert(GError **error)
{
    int ends[2], original = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

    if (original < 0 || pipe2(ends, O_CLOEXEC | O_NONBLOCK)) {
        error__fail(error, "cannot make a pipe for messages: %s", g_strerror(errno));
        close(original);
        return NULL;
    }
    dup2(ends[1], STDERR_FILENO);
    close(ends[1]);

    struct messages *messages = g_new(struct messages, 1);
    *messages = (struct messages){
        .reader = ends[0], .original = original, .unfinished = g_string_new(NULL)};
    return messages;
}

void messages__restore(const struct messages *messages)
{
    dup2(messages->original, STDERR_FILENO);
    clearerr(stderr);
}

void messages__free(struct messages *messages)
{
    close(messages->reader);
    close(messages->original);
    g_string_free(messages->unfinished, TRUE);
    g_queue_clear_full(&messages->waiting, g_free);
    g_free(messages->latest);
    g_free(messages);
}

int messages__fd(const struct messages *messages)
{
    return messages->reader;
}

static void take_in(struct messages *messages)
{
    GString *text = messages->unfinished;
    char buffer[4096];

    for (ssize_t size; (size = read(messages->reader, buffer, sizeof(buffer))) > 0;)
        g_string_append_len(text, buffer, size);
    for (char *end; (end = memchr(text->str, '\n', text->len));) {
        *end = '\0';
        g_free(messages->latest);
        messages->latest = text__printable(text->str);
        messages->latest_ns = clock__now();
        g_queue_push_tail(&messages->waiting, g_strconcat(messages->latest, "\n", NULL));
        g_string_erase(text, 0, end + 1 - text->str);
    }
}

void messages__pass_on(struct messages *messages, bool screen_is_held)
{
    take_in(messages);
    if (screen_is_held && isatty(messages->original)) {
        for (; messages->waiting.length > MOST_WAITING; messages->dropped++)
            g_free(g_queue_pop_head(&messages->waiting));
        return;
    }
    if (messages->dropped)
        g_queue_push_head(&messages->waiting,
                          g_strdup_printf("peak-bpf: %u earlier messages are left out; send "
                                          "standard error to a file to keep all\n",
                                          messages->dropped));
    messages->dropped = 0;
    for (char *line; (line = g_queue_pop_head(&messages->waiting)); g_free(line))
        descriptor__write(messages->original, line, strlen(line));
}

const char *messages__latest(const struct messages *messages)
{
    return clock__now() - messages->latest_ns < RECENT_NS ? messages->latest : NULL;
}
