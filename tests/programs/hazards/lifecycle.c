/* Steps that start, change and end threads and processes. */
#include "steps.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALLS_EACH 3
#define MAX_CROWD 512

/* The system calls that the kernel's uprobe trampolines make. */
#define SYSCALL_URETPROBE 335
#define SYSCALL_UPROBE 336

static void *make_calls(void *barrier)
{
    for (int i = 0; i < CALLS_EACH; i++)
        require(small_dot() == 70, "the result of ddot_");
    if (barrier)
        pthread_barrier_wait(barrier);
    return NULL;
}

/* Short-lived threads, one after another. */
STEP(threads)
{
    for (int i = number(argument); i > 0; i--) {
        pthread_t thread;

        require(pthread_create(&thread, NULL, make_calls, NULL) == 0, "pthread_create");
        pthread_join(thread, NULL);
    }
    printf("%s threads\n", argument);
}

/* Threads that are all alive at once. */
STEP(crowd)
{
    pthread_t threads[MAX_CROWD];
    pthread_barrier_t barrier;
    int count = number(argument);

    require(count <= MAX_CROWD, "room for the threads");
    pthread_barrier_init(&barrier, NULL, count);
    for (int i = 0; i < count && i < MAX_CROWD; i++)
        require(pthread_create(&threads[i], NULL, make_calls, &barrier) == 0, "pthread_create");
    for (int i = 0; i < count && i < MAX_CROWD; i++)
        pthread_join(threads[i], NULL);
    printf("a crowd of %d\n", count);
}

static void await_child(pid_t child)
{
    int status = 0;

    require(child > 0 && waitpid(child, &status, 0) == child && status == 0, "a child's success");
}

/* Short-lived processes, one after another. */
STEP(processes)
{
    for (int i = number(argument); i > 0; i--) {
        pid_t child = fork();

        if (child == 0) {
            make_calls(NULL);
            _exit(0);
        }
        await_child(child);
    }
    printf("%s processes\n", argument);
}

/* The remaining steps run in a child. */
STEP(fork)
{
    pid_t child = fork();

    if (child == 0)
        return;
    await_child(child);
    exit(0);
}

/* The remaining steps run in a new image of this program. */
STEP(exec)
{
    remaining_steps[-1] = "job";
    execv("/proc/thread-self/exe", remaining_steps - 1);
    require(0, "execv");
}

static void *outlive(void *main_thread)
{
    pthread_join(*(pthread_t *)main_thread, NULL);
    run_remaining_steps();
}

/* The remaining steps run in a second thread, once the main thread has exited. */
STEP(leave)
{
    static pthread_t main_thread, heir;

    main_thread = pthread_self();
    require(pthread_create(&heir, NULL, outlive, &main_thread) == 0, "pthread_create");
    pthread_exit(NULL);
}

/* Dies of SIGSEGV inside ddot_. */
STEP(crash)
{
    double (*dot)(const int *, void *, const int *, void *, const int *) = find_symbol("ddot_");
    const int one = 1;

    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dot(&one, NULL, &one, NULL, &one);
}

STEP(name)
{
    require(prctl(PR_SET_NAME, argument) == 0, "PR_SET_NAME");
}

/* Acts as a container's filter does that is older than the trampolines' system calls. */
STEP(seccomp)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYSCALL_URETPROBE, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYSCALL_UPROBE, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog program = {sizeof(filter) / sizeof(*filter), filter};

    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "PR_SET_NO_NEW_PRIVS");
    require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0, "PR_SET_SECCOMP");
}

/* Maps the start of any file as code. */
STEP(map)
{
    int fd = open(argument, O_RDONLY);

    require(mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) != MAP_FAILED, argument);
    close(fd);
}
