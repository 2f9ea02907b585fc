#include "base/descriptor.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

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
