#include "monitor/folder.h"

#include "base/clock.h"
#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

char *folder__check(const char *path, const char *option, GError **error)
{
    g_autofree char *real = realpath(path, NULL);
    int folder = real ? folder__open(real) : -errno, cause = -folder;

    if (folder >= 0) {
        cause = faccessat(folder, ".", W_OK, AT_EACCESS) ? errno : 0;
        close(folder);
    }
    if (!cause)
        return g_steal_pointer(&real);
    error__fail(error, "%s: cannot write in '%s': %s; %schoose another directory", option, path,
                g_strerror(cause), cause == ENOENT ? "create it, or " : "");
    return NULL;
}

/* Step by step, since systemd's RestrictSUIDSGID forbids openat2. */
int folder__open(const char *path)
{
    g_auto(GStrv) steps = g_strsplit(path, "/", 0);
    int folder = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);

    folder = folder < 0 ? -errno : folder;
    for (char **step = steps; *step && folder >= 0; step++) {
        int next =
            openat(folder, **step ? *step : ".", O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

        next = next < 0 ? -errno : next;
        close(folder);
        folder = next;
    }
    return folder;
}

static char *random_name(const char *prefix, const char *suffix)
{
    return g_strdup_printf("%s%08x%08x%s", prefix, g_random_int(), g_random_int(), suffix);
}

int folder__set_aside(int folder, const char *name, const char *prefix, const char *suffix)
{
    g_autofree char *other = random_name(prefix, suffix);

    return renameat(folder, name, folder, other) ? -errno : 0;
}

/* The usual name is tried first, so that what a killed monitor has left there goes. */
static int create(int folder, const char *name, char **temporary)
{
    int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;

    *temporary = g_strconcat(".", name, ".new", NULL);
    unlinkat(folder, *temporary, 0);

    int fd = openat(folder, *temporary, flags, 0600);
    if (fd < 0) {
        g_free(*temporary);
        *temporary = random_name(".", ".new");
        fd = openat(folder, *temporary, flags, 0600);
    }
    return fd < 0 ? -errno : fd;
}

static int fill(int fd, GBytes *content, struct file_traits traits)
{
    struct timespec times[] = {
        {.tv_nsec = UTIME_OMIT},
        {(time_t)(traits.modified_ns / SECOND), (long)(traits.modified_ns % SECOND)}};
    int result = descriptor__write(fd, g_bytes_get_data(content, NULL), g_bytes_get_size(content));

    if (!result && (fchmod(fd, traits.mode) || (traits.modified_ns && futimens(fd, times)) ||
                    fchown(fd, traits.owner, -1) || (traits.durable && fsync(fd))))
        result = -errno;
    /* NFS may report a full disk no sooner than this. */
    return close(fd) && !result ? -errno : result;
}

static int put_in_place(int folder, const char *temporary, const char *name)
{
    if (!renameat(folder, temporary, folder, name))
        return 0;
    if (errno != EISDIR || folder__set_aside(folder, name, FOLDER_DISPLACED, "") ||
        renameat(folder, temporary, folder, name))
        return -errno;
    return 0;
}

int folder__replace(int folder, const char *name, GBytes *content, struct file_traits traits)
{
    g_autofree char *temporary = NULL;
    int fd = create(folder, name, &temporary);

    if (fd < 0)
        return fd;

    int result = fill(fd, content, traits) ?: put_in_place(folder, temporary, name);
    if (result)
        unlinkat(folder, temporary, 0);
    return result;
}
