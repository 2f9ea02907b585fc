#include "capture/features.h"

#include "capture/link_multi.h"
#include "capture/link_tracefs.h"
#include "procs/proc.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

const char *const backend_names[] = {"auto", "session", "multi", "tracefs", NULL};

/* A program that does nothing, as a descriptor or a negative errno. */
static int load_empty_program(int attach_type, uint32_t flags)
{
    const struct bpf_insn code[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                    {.code = BPF_JMP | BPF_EXIT}};
    struct bpf_prog_load_opts options = {
        .sz = sizeof(options), .expected_attach_type = attach_type, .prog_flags = flags};

    return bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", code, G_N_ELEMENTS(code), &options);
}

/* A kernel that knows the link gets as far as refusing a folder, with EBADF. One whose pid filter
 * covers all threads also refuses a negative pid before that. */
static bool has_link(int attach_type)
{
    int program = load_empty_program(attach_type, 0);
    uint64_t zero = 0;
    struct link_request request = {.path = "/", .offsets = &zero, .cookies = &zero, .count = 1};

    if (program < 0)
        return false;

    bool known = link_multi__create(program, attach_type, &request) == -EBADF;
    request.pid = -1;
    bool filters = link_multi__create(program, attach_type, &request) == -EINVAL;
    close(program);
    return known && filters;
}

bool features__has_backend(enum backend backend)
{
    if (backend == BACKEND_TRACEFS)
        return link_tracefs__is_available();
    return has_link(backend == BACKEND_SESSION ? ATTACH_UPROBE_SESSION : ATTACH_UPROBE_MULTI);
}

enum backend features__best_backend(void)
{
    for (enum backend backend = BACKEND_SESSION; backend <= BACKEND_TRACEFS; backend++)
        if (features__has_backend(backend))
            return backend;
    return BACKEND_AUTO;
}

bool features__has_sleeping_programs(void)
{
    int program = load_empty_program(0, BPF_F_SLEEPABLE);

    return program >= 0 && !close(program);
}

/* Older kernels refuse a sampling program that has one, but only warn of other programs. */
bool features__has_growing_maps(void)
{
    struct bpf_map_create_opts options = {.sz = sizeof(options), .map_flags = BPF_F_NO_PREALLOC};
    int map = bpf_map_create(BPF_MAP_TYPE_HASH, NULL, sizeof(int), sizeof(int), 1, &options);
    const struct bpf_insn code[] = {
        {.code = BPF_LD | BPF_DW, .dst_reg = BPF_REG_1, .src_reg = BPF_PSEUDO_MAP_FD, .imm = map},
        {0},
        {.code = BPF_ALU64 | BPF_MOV},
        {.code = BPF_JMP | BPF_EXIT},
    };
    int program = map < 0 ? map
                          : bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, NULL, "GPL", code,
                                          G_N_ELEMENTS(code), NULL);

    if (map >= 0)
        close(map);
    return program >= 0 && !close(program);
}

bool features__has_capability(int capability)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

    return !syscall(SYS_capget, &header, sets) &&
           sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

static bool file_holds(const char *path, const char *text)
{
    g_autofree char *contents = NULL;

    return g_file_get_contents(path, &contents, NULL, NULL) && strstr(contents, text);
}

bool features__check_privileges(GError **error)
{
    if (!features__has_capability(CAP_SYS_ADMIN) &&
        !(features__has_capability(CAP_BPF) && features__has_capability(CAP_PERFMON)))
        return error__fail(error, "no privilege to place probes: run as root with sudo, or with "
                                  "the capabilities CAP_BPF and CAP_PERFMON");
    if (!access("/proc/self/uid_map", F_OK) && !file_holds("/proc/self/uid_map", " 4294967295"))
        return error__fail(error, "no privilege to place probes from inside a user namespace, "
                                  "such as a rootless container's: run peak-bpf on the host");
    return true;
}

bool features__check_btf(GError **error)
{
    return !access("/sys/kernel/btf/vmlinux", R_OK) ||
           error__fail(error, "/sys/kernel/btf/vmlinux is missing: mount /sys, or boot a kernel "
                              "built with CONFIG_DEBUG_INFO_BTF");
}

bool features__check_lockdown(GError **error)
{
    return !file_holds("/sys/kernel/security/lockdown", "[confidentiality]") ||
           error__fail(error, "the kernel is locked down against BPF reading its memory: boot with "
                              "lockdown=integrity");
}

bool features__check_bpf(GError **error)
{
    int program = load_empty_program(0, 0);

    if (program >= 0)
        close(program);
    if (program == -EPERM || program == -EACCES)
        return error__fail(error, "the bpf system call is refused: in a container, allow bpf and "
                                  "perf_event_open in its seccomp and security profiles");
    if (program < 0 || libbpf_probe_bpf_map_type(BPF_MAP_TYPE_RINGBUF, NULL) != 1)
        return error__fail(error, "the kernel lacks BPF tracing or ring buffers: it needs the BPF "
                                  "of Linux 5.8, and CONFIG_BPF_EVENTS");
    return true;
}

bool features__check_proc(GError **error)
{
    return proc__is_ours() ||
           error__fail(error, "/proc does not show our pid namespace: mount one that does");
}
