#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

char *descriptor__path(int fd)
{
    return g_strdup_printf("/proc/self/fd/%d", fd);
}

int descriptor__open_regular(const char *path)
{
    int handle = open(path, O_PATH | O_CLOEXEC), fd = -EINVAL;
    struct stat status;

    if (handle < 0)
        return -errno;
    if (!fstat(handle, &status) && S_ISREG(status.st_mode)) {
        g_autofree char *link = descriptor__path(handle);

        /* O_NONBLOCK fails at once where someone's lease would make us wait. */
        fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd < 0)
            fd = -errno;
    }
    close(handle);
    return fd;
}

int descriptor__write(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);

        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1);
        else if (written < 0 && errno != EINTR)
            return -errno;
        done += MAX(written, 0);
    }
    return 0;
}

GBytes *descriptor__map(int fd)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);

    return file ? g_mapped_file_get_bytes(file) : NULL;
}
