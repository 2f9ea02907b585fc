#include "pair.h"

#include "capture/features.h"
#include "capture/link_multi.h"

#include <bpf/bpf.h>
#include <err.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define OWN_FILE "/proc/self/exe"

__asm__(".pushsection .text\n"
        ".globl empty_site\n"
        "empty_site: push %rbp\n"
        "pop %rbp\n"
        "ret\n"
        ".popsection");

extern const char __executable_start[];

static int load_empty_program(int attach_type)
{
    const struct bpf_insn code[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0},
                                    {.code = BPF_JMP | BPF_EXIT}};
    struct bpf_prog_load_opts options = {.sz = sizeof(options),
                                         .expected_attach_type = attach_type};

    return bpf_prog_load(BPF_PROG_TYPE_KPROBE, "empty", "GPL", code, 2, &options);
}

/* A session program that returns 0 runs again at the return. */
static bool attach_session(uint64_t offset)
{
    struct link_request request = {.path = OWN_FILE, .offsets = &offset, .count = 1};
    int program = load_empty_program(ATTACH_UPROBE_SESSION);

    return program >= 0 && link_multi__create(program, ATTACH_UPROBE_SESSION, &request) >= 0;
}

static uint32_t uprobe_event_type(void)
{
    FILE *file = fopen("/sys/bus/event_source/devices/uprobe/type", "r");
    char text[16];

    if (!file || !fgets(text, sizeof(text), file))
        errx(1, "this kernel has no uprobe events");
    fclose(file);
    return strtoul(text, NULL, 10);
}

static void attach_event(uint64_t offset, bool at_return)
{
    struct perf_event_attr attributes = {.size = sizeof(attributes),
                                         .type = uprobe_event_type(),
                                         .config = at_return,
                                         .uprobe_path = (uintptr_t)OWN_FILE,
                                         .probe_offset = offset};
    int event = (int)syscall(SYS_perf_event_open, &attributes, -1, 0, -1, 0);

    if (event < 0 || ioctl(event, PERF_EVENT_IOC_SET_BPF, load_empty_program(0)))
        err(1, "cannot attach the empty pair");
}

void pair__attach(void)
{
    uint64_t offset = (uintptr_t)empty_site - (uintptr_t)__executable_start;

    if (!attach_session(offset)) {
        attach_event(offset, false);
        attach_event(offset, true);
    }
    if (*(volatile const unsigned char *)empty_site != 0xcc)
        errx(1, "the empty pair's breakpoint is not in place");
}
