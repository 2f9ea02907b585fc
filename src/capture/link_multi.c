#include "capture/link_multi.h"

#include <errno.h>
#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's bpf_attr.link_create for these links, which libbpf has only from 1.3 on. */
struct link_attributes {
    uint32_t program, target, attach_type, flags;
    uint64_t path, offsets, counter_offsets, cookies;
    uint32_t count, uprobe_flags, pid, unused;
};

int link_multi__create(int program, int attach_type, const struct link_request *request)
{
    struct link_attributes attributes = {
        .program = program,
        .attach_type = attach_type,
        .path = (uintptr_t)request->path,
        .offsets = (uintptr_t)request->offsets,
        .cookies = (uintptr_t)request->cookies,
        .count = request->count,
        .pid = request->pid,
    };
    int fd = syscall(SYS_bpf, BPF_LINK_CREATE, &attributes, sizeof(attributes));

    return fd < 0 ? -errno : fd;
}
