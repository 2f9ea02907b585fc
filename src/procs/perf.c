#include "procs/perf.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

int perf__open(struct perf_event_attr *attributes, int pid, int cpu)
{
    attributes->size = sizeof(*attributes);

    int fd = syscall(SYS_perf_event_open, attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

static void close_event(void *fd)
{
    close(*(int *)fd);
}

GArray *perf__open_everywhere(struct perf_event_attr *attributes, const char *purpose,
                              GError **error)
{
    g_autoptr(GArray) fds = g_array_new(FALSE, FALSE, sizeof(int));

    g_array_set_clear_func(fds, close_event);
    for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
        int fd = perf__open(attributes, -1, cpu);

        if (fd >= 0) {
            g_array_append_val(fds, fd);
        } else if (fd != -ENODEV) {
            error__fail(error, "cannot %s: perf_event_open: %s; `peak-bpf doctor` says more",
                        purpose, g_strerror(-fd));
            return NULL;
        }
    }
    return g_steal_pointer(&fds);
}
