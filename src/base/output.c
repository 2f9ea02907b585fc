#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define MAX_LINKS 40 /* the kernel's own limit */

/* Follows links by hand, since realpath refuses one whose target does not exist yet. Returns NULL
 * for a link in /proc, as /dev/stdout leads to: that names an open file, not a place. */
static char *follow_links(const char *path)
{
    g_autofree char *current = g_strdup(path);

    for (int links = 0; links < MAX_LINKS; links++) {
        g_autofree char *next = g_file_read_link(current, NULL);
        g_autofree char *directory = g_path_get_dirname(current);
        struct statfs system;

        if (!next)
            break;
        if (statfs(directory, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
            return NULL;
        g_free(current);
        current =
            g_path_is_absolute(next) ? g_strdup(next) : g_build_filename(directory, next, NULL);
    }
    return g_strdup(current);
}

/* Sets *target to the file to replace, or to NULL if the path is to be written in place. */
static int find_target(const char *path, char **target)
{
    struct stat status;

    *target = NULL;
    /* The kernel follows the links first, so that its rules on whose links to trust apply. */
    if (stat(path, &status) != 0) {
        if (errno != ENOENT || !*path)
            return -errno;
    } else if (S_ISDIR(status.st_mode)) {
        return -EISDIR;
    } else if (S_ISSOCK(status.st_mode)) {
        return -ENXIO;
    } else if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0) {
        return -errno;
    } else if (!S_ISREG(status.st_mode)) {
        return 0;
    }
    *target = follow_links(path);
    return 0;
}

static void release(struct output *output)
{
    g_free(output->target);
    g_free(output->temporary);
    *output = (struct output){.fd = -1};
}

/* A profile holds command lines, so one that was private stays so. */
static void keep_mode(const struct output *output)
{
    struct stat old;

    if (stat(output->target, &old) == 0)
        fchmod(output->fd, old.st_mode & ACCESSPERMS);
}

int output__open(struct output *output, const char *path)
{
    *output = (struct output){.fd = -1};

    int result = find_target(path, &output->target);
    if (result < 0)
        return result;
    if (output->target) {
        g_autofree char *directory = g_path_get_dirname(output->target);

        output->temporary = g_build_filename(directory, ".peak-bpf-XXXXXX", NULL);
        output->fd = g_mkstemp_full(output->temporary, O_WRONLY | O_CLOEXEC, 0666);
        result = output->fd < 0 ? -errno : 0;
        if (result == 0)
            keep_mode(output);
    } else {
        output->fd = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
        result = output->fd < 0 ? -errno : 0;
    }
    if (result < 0)
        release(output);
    return result;
}

void output__discard(struct output *output)
{
    if (output->fd >= 0)
        close(output->fd);
    if (output->temporary)
        unlink(output->temporary);
    release(output);
}

int output__check(const char *path)
{
    g_autofree char *target = NULL;
    struct output output;
    int result = find_target(path, &target);

    if (result < 0 || !target)
        return result;
    result = output__open(&output, path);
    if (result == 0)
        output__discard(&output);
    return result;
}

/* Makes the rename outlast a crash, where the directory can be read and the file system can. */
static void sync_directory(const char *path)
{
    g_autofree char *directory = g_path_get_dirname(path);
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

int output__commit(struct output *output)
{
    int result = output->temporary && fsync(output->fd) != 0 ? -errno : 0;

    /* NFS may report a full disk no sooner than this. */
    if (close(output->fd) != 0 && result == 0)
        result = -errno;
    output->fd = -1;
    if (result == 0 && output->temporary && rename(output->temporary, output->target) != 0)
        result = -errno;
    if (result < 0) {
        output__discard(output);
        return result;
    }
    if (output->temporary)
        sync_directory(output->target);
    release(output);
    return 0;
}
