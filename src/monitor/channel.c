#include "monitor/channel.h"

#include "base/descriptor.h"

#include <errno.h>
#include <linux/sockios.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

/* The kernel charges about 768 bytes for a message, so this is four pages. */
#define MAX_QUEUED_BYTES 3000

/* One byte, and the descriptor of a file in memory. */
struct parcel {
    struct msghdr message;
    struct iovec vector;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void prepare(struct parcel *parcel)
{
    *parcel = (struct parcel){.message = {.msg_iov = &parcel->vector,
                                          .msg_iovlen = 1,
                                          .msg_control = parcel->control,
                                          .msg_controllen = sizeof(parcel->control)},
                              .vector = {&parcel->byte, 1}};
}

void channel__send(int channel, GBytes *page)
{
    struct parcel parcel;
    int queued = 0;

    ioctl(channel, SIOCOUTQ, &queued);

    int fd = queued < MAX_QUEUED_BYTES ? memfd_create("metrics", MFD_CLOEXEC) : -1;
    if (fd < 0)
        return;
    prepare(&parcel);

    struct cmsghdr *header = (struct cmsghdr *)parcel.control;
    header->cmsg_len = CMSG_LEN(sizeof(fd));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(header), &fd, sizeof(fd));
    if (!descriptor__write(fd, g_bytes_get_data(page, NULL), g_bytes_get_size(page)))
        sendmsg(channel, &parcel.message, MSG_DONTWAIT | MSG_NOSIGNAL);
    close(fd);
}

bool channel__receive(int channel, GBytes **page)
{
    for (;;) {
        struct parcel parcel;
        int fd;

        prepare(&parcel);

        ssize_t length = recvmsg(channel, &parcel.message, MSG_DONTWAIT);
        if (length <= 0)
            return length < 0 && errno == EAGAIN;
        if (parcel.message.msg_controllen < CMSG_LEN(sizeof(fd)))
            continue;
        memcpy(&fd, CMSG_DATA((struct cmsghdr *)parcel.control), sizeof(fd));
        g_bytes_unref(*page);
        *page = descriptor__map(fd);
        close(fd);
    }
}
