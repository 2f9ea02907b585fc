#include "procs/cgroup.h"

#include "procs/labels.h"
#include "procs/proc.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/* What follows `directory` in `path`; NULL if the path is not below it. */
static const char *below(const char *path, const char *directory)
{
    size_t length = g_str_equal(directory, "/") ? 0 : strlen(directory);

    return !strncmp(path, directory, length) && (!path[length] || path[length] == '/')
               ? path + length
               : NULL;
}

/* A mount may show only a part of the hierarchy. Of mounts on one place, the last is on top. */
static char *path_in_hierarchy(const char *directory)
{
    g_autofree char *text = NULL;
    g_auto(GStrv) lines = g_strsplit(
        g_file_get_contents("/proc/self/mountinfo", &text, NULL, NULL) ? text : "", "\n", 0);
    char *path = NULL;

    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, " ", 6);

        if (g_strv_length(fields) < 6 || !strstr(fields[5], " - cgroup2 "))
            continue;

        g_autofree char *root = g_strcompress(fields[3]), *place = g_strcompress(fields[4]);
        const char *rest = below(directory, place);
        if (rest) {
            g_free(path);
            path = g_strconcat(g_str_equal(root, "/") ? "" : root, rest, NULL);
        }
    }
    return path;
}

char *cgroup__identify(const char *directory, uint64_t *id, GError **error)
{
    g_autofree char *real = realpath(directory, NULL);
    struct statfs system;
    struct stat status;
    char *path = NULL;

    if (!real || stat(real, &status) || statfs(real, &system))
        error__fail(error, "--cgroup: %s: %s", directory, g_strerror(errno));
    else if (system.f_type != CGROUP2_SUPER_MAGIC || !S_ISDIR(status.st_mode) ||
             !(path = path_in_hierarchy(real)))
        error__fail(error,
                    "--cgroup: %s is not a directory of cgroup v2; `findmnt -t cgroup2` shows "
                    "where those are",
                    directory);
    else
        *id = status.st_ino;
    return path;
}

void membership__move(struct membership *membership, unsigned hierarchy, const char *path)
{
    int64_t owner;
    char *job = labels__job_of_cgroup(path, &owner);

    if (!job && membership->job && membership->hierarchy != hierarchy)
        return;
    g_free(membership->job);
    *membership = (struct membership){job, owner, hierarchy};
}

bool membership__read(struct membership *membership, int pid, const char *root)
{
    g_auto(GStrv) text = proc__strings(pid, "cgroup");
    g_auto(GStrv) lines = g_strsplit(text && *text ? *text : "", "\n", 0);
    bool inside = *lines && !*root;

    /* "HIERARCHY:CONTROLLERS:PATH" */
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);

        if (g_strv_length(fields) < 3)
            continue;

        unsigned hierarchy = strtoul(fields[0], NULL, 10);
        const char *path = hierarchy ? fields[2] : below(fields[2], root);
        inside |= !hierarchy && path;
        if (path)
            membership__move(membership, hierarchy, path);
    }
    return inside;
}
