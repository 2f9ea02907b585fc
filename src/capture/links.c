#include "capture/links.h"

#include "base/descriptor.h"
#include "capture/link_multi.h"
#include "capture/link_tracefs.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#define KERNEL_ENOTSUPP 524
#define DETACH_STACK_BYTES (256 << 10)

struct link {
    int fd;
    uint32_t number;
    /* For tracefs only. */
    int cookie_map;
    uint64_t event_id;
    uint64_t *offsets;
    uint32_t count;
};

static GMutex lock;
static GCond all_detached;
static unsigned detaching;

struct link *link__attach(struct kernel *kernel, int fd, const GArray *placements, int pid,
                          bool uretprobes)
{
    g_autofree char *path = descriptor__path(fd);
    g_autofree uint64_t *offsets = g_new(uint64_t, placements->len);
    g_autofree uint64_t *cookies = g_new(uint64_t, placements->len);
    struct link_request request = {path, offsets, cookies, placements->len, pid};
    struct link link = {.number = ++kernel->last_link, .count = placements->len};

    for (unsigned i = 0; i < placements->len; i++) {
        offsets[i] = g_array_index(placements, struct placement, i).offset;
        cookies[i] = COOKIE(link.number, g_array_index(placements, struct placement, i).probe);
    }

    /* The session program declines the returns that it does not want. But it is not asked about a
     * process that a pid filter leaves out, and that one would get a uretprobe. */
    bool in_session = kernel->backend == BACKEND_SESSION && (uretprobes || !pid);
    int program = in_session ? kernel->session_program : kernel__entry_program(kernel);

    if (program < 0) {
        link.fd = program;
    } else if (kernel->backend == BACKEND_TRACEFS) {
        link.cookie_map = kernel->maps.cookies;
        link.fd =
            link_tracefs__create(program, link.cookie_map, link.number, &request, &link.event_id);
        if (link.fd >= 0)
            link.offsets = g_steal_pointer(&offsets);
    } else {
        link.fd = link_multi__create(
            program, in_session ? ATTACH_UPROBE_SESSION : ATTACH_UPROBE_MULTI, &request);
    }
    if (link.fd >= 0)
        return g_memdup2(&link, sizeof(link));
    errno = -link.fd;
    return NULL;
}

const char *link__explain(int cause)
{
    switch (cause) {
    case KERNEL_ENOTSUPP:
    case ENOEXEC:
        return "the kernel refused one of its instructions";
    case EIO:
        return "its file system does not let the kernel read it for probing";
    default:
        return g_strerror(cause);
    }
}

uint32_t link__number(const struct link *link)
{
    return link->number;
}

static void *detach(void *argument)
{
    struct link *link = argument;

    close(link->fd);
    if (link->offsets)
        link_tracefs__remove(link->cookie_map, link->number, link->event_id, link->offsets,
                             link->count);
    g_free(link->offsets);
    g_free(link);

    g_mutex_lock(&lock);
    if (!--detaching)
        g_cond_broadcast(&all_detached);
    g_mutex_unlock(&lock);
    return NULL;
}

void link__detach(struct link *link)
{
    pthread_attr_t attributes;
    pthread_t thread;

    g_mutex_lock(&lock);
    detaching++;
    g_mutex_unlock(&lock);

    /* The thread inherits our real-time priority, so busy cores do not delay it. */
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, DETACH_STACK_BYTES);
    if (pthread_create(&thread, &attributes, detach, link))
        detach(link);
    pthread_attr_destroy(&attributes);
}

void links__wait(void)
{
    g_mutex_lock(&lock);
    while (detaching)
        g_cond_wait(&all_detached, &lock);
    g_mutex_unlock(&lock);
}

bool links__are_closing(void)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    return detaching;
}
