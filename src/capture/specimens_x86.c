#include "capture/specimens.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

#define SYSCALL_URETPROBE 335

__asm__(".text\n"
        ".globl specimen_emulated, specimen_counted, specimen_returning, specimen_return\n"
        ".globl specimen_stepped, specimen_sized, specimen_changing\n"
        "specimen_sized: push %rbp; pop %rbp; ret\n"
        "specimen_changing: push %rbp; pop %rbp; ret\n"
        "specimen_emulated: push %rbp; pop %rbp; ret\n"
        "specimen_counted: push %rbp; pop %rbp; ret\n"
        "specimen_returning: push %rbp; pop %rbp\n"
        "specimen_return: ret\n"
        "specimen_stepped: xor %eax, %eax; ret\n");

bool specimens__forbid_uretprobe_call(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYSCALL_URETPROBE, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof(rules) / sizeof(rules[0]), rules};

    return !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
           !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}
