#include "monitor/job_file.h"

#include "base/clock.h"
#include "base/descriptor.h"
#include "monitor/folder.h"
#include "profile/amount.h"
#include "profile/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define SUFFIX ".peak"
#define MAX_PART 96 /* two parts and the rest must fit in NAME_MAX */
#define HASH_DIGITS 32
#define LINE_WEIGHT sizeof(struct tally)

static char *name_part(const char *text)
{
    GString *part = g_string_new(NULL);

    for (const char *at = text; *at; at++) {
        if (g_ascii_isalnum(*at) || *at == '_' || (at > text && strchr(".-", *at)))
            g_string_append_c(part, *at);
        else
            g_string_append_printf(part, "%%%02X", (unsigned char)*at);
    }
    if (part->len > MAX_PART) {
        g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);

        g_string_truncate(part, MAX_PART - HASH_DIGITS - 1);
        g_string_append_printf(part, "+%.*s", HASH_DIGITS, hash);
    }
    return g_string_free(part, FALSE);
}

static char *name_with(const struct job_file *file, const char *suffix)
{
    g_autofree char *job = name_part(file->job);
    g_autofree char *host = name_part(file->host);

    return g_strdup_printf("%s@%u@%s%s", job, file->uid, host, suffix);
}

char *job_file__name(const struct job_file *file)
{
    return name_with(file, SUFFIX);
}

/* profile__save follows links, so it only ever gets a file in memory. */
static GBytes *encode(const struct profile *profile, GError **error)
{
    int fd = memfd_create("profile", MFD_CLOEXEC);
    g_autofree char *path = descriptor__path(fd);
    GBytes *bytes = NULL;

    if (fd < 0 || (profile__save(profile, path, error) && !(bytes = descriptor__map(fd))))
        error__fail(error, "cannot hold a job's profile in memory: %s", g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return bytes;
}

static bool check(const struct job_file *file, const char *action, int result, GError **error)
{
    return !result ||
           error__fail(error, "cannot %s jobs' profiles in '%s': %s; they are kept until it works",
                       action, file->directory, g_strerror(-result));
}

bool job_file__save(const struct job_file *file, const struct profile *profile, uint64_t until_ns,
                    GError **error)
{
    g_autofree char *name = job_file__name(file);
    g_autoptr(GBytes) bytes = encode(profile, error);

    if (!bytes)
        return false;

    int folder = folder__open(file->directory), result = folder;
    if (folder >= 0) {
        result = folder__replace(folder, name, bytes,
                                 (struct file_traits){file->uid, 0600, until_ns, true});
        close(folder);
    }
    return check(file, "save", result, error);
}

/* Takes `fd`. Stops once the weight is past the limit. Damage is left for profile__load to find. */
static int unpack(int fd, int copy, size_t max_weight, size_t *weight)
{
    gzFile packed = gzdopen(fd, "rb");
    char block[BUFSIZ];
    int result = 0, length, code;

    if (!packed) {
        close(fd);
        return -ENOMEM;
    }
    while (!result && *weight <= max_weight && (length = gzread(packed, block, BUFSIZ)) > 0) {
        for (int i = 0; i < length; i++)
            *weight += block[i] == '\n' ? LINE_WEIGHT : 1;
        result = descriptor__write(copy, block, length);
    }
    gzerror(packed, &code);
    gzclose(packed);
    return code == Z_ERRNO ? -EIO : result;
}

static int read_profile(int fd, size_t max_weight, struct saved_job *saved)
{
    int copy = memfd_create("profile", MFD_CLOEXEC), result = copy < 0 ? -errno : 0;
    g_autofree char *path = descriptor__path(copy);

    if (result) {
        close(fd);
        return result;
    }
    result = unpack(fd, copy, max_weight, &saved->weight);
    if (!result && saved->weight <= max_weight)
        saved->profile = profile__load(path, NULL);
    close(copy);
    return result;
}

/* Another user may have linked one of this user's other profiles there. */
static bool is_of_job(const struct job_file *file, const struct profile *profile)
{
    g_autofree char *subject = g_strconcat("job ", file->job, NULL);
    const struct run *run = profile->runs->len == 1 ? profile->runs->pdata[0] : NULL;

    for (guint i = 0; i < profile->processes->len; i++) {
        const struct process *process = profile->processes->pdata[i];

        if (g_strcmp0(process->job, file->job) || MAX(process->uid, 0) != file->uid)
            return false;
    }
    return run && !g_strcmp0(run->subject, subject) && !g_strcmp0(run->host, file->host);
}

static uint64_t end_of(const struct profile *profile, const struct stat *status)
{
    const struct run *run = profile->runs->pdata[0];
    uint64_t modified_ns = status->st_mtim.tv_sec * SECOND + status->st_mtim.tv_nsec;
    uint64_t rough_ns = amount__sum(amount__from_real((double)run->started * SECOND), run->wall_ns);

    return modified_ns + MILLISECOND - rough_ns < 2 * SECOND ? modified_ns : rough_ns;
}

static bool is_users(const struct job_file *file, const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_uid == file->uid;
}

static int load(const struct job_file *file, int folder, size_t max_weight, struct saved_job *saved)
{
    g_autofree char *name = job_file__name(file);
    g_autofree char *prefix = name_with(file, "@");
    struct stat status;

    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW))
        return errno == ENOENT ? 0 : -errno;
    if (!is_users(file, &status))
        return folder__set_aside(folder, name, FOLDER_DISPLACED, "");

    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    if (fstat(fd, &status) || !is_users(file, &status)) {
        close(fd);
        return -EAGAIN;
    }

    int result = read_profile(fd, (size_t)status.st_size > max_weight ? 0 : max_weight, saved);
    if (result)
        return result;
    if (saved->profile && is_of_job(file, saved->profile)) {
        saved->until_ns = end_of(saved->profile, &status);
        return 0;
    }

    /* One that is only too large stays where a report on the job's files finds it. */
    bool too_large = !saved->profile && status.st_nlink == 1 &&
                     MAX(saved->weight, (size_t)status.st_size) > max_weight;
    profile__free(saved->profile);
    *saved = (struct saved_job){0};
    return folder__set_aside(folder, name, too_large ? prefix : FOLDER_DISPLACED, SUFFIX);
}

bool job_file__load(const struct job_file *file, size_t max_weight, struct saved_job *saved,
                    GError **error)
{
    int folder = folder__open(file->directory), result = folder;

    *saved = (struct saved_job){0};
    if (folder >= 0) {
        result = load(file, folder, max_weight, saved);
        close(folder);
    }
    return check(file, "look for", result, error);
}
