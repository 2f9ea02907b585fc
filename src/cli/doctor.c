#include "cli/commands.h"

#include "capture/calibrate.h"
#include "capture/policy.h"
#include "procs/hook.h"
#include "procs/mapwatch.h"
#include "procs/priority.h"

#include <linux/capability.h>
#include <sys/utsname.h>

/* The inode number of the kernel's first pid namespace. */
#define HOST_PID_NAMESPACE 0xeffffffcUL
#define SMALL_TABLE_ROWS 64

static void say(const char *verdict, const char *subject, const char *text)
{
    printf("%-8s %-13s %s\n", verdict, subject, text);
}

static bool check(const char *subject, bool (*test)(GError **error), const char *if_fine)
{
    g_autoptr(GError) error = NULL;
    bool fine = test(&error);

    say(fine ? "ok" : "PROBLEM", subject, fine ? if_fine : error->message);
    return fine;
}

static void advise(const char *subject, bool fine, const char *if_fine, const char *otherwise)
{
    say(fine ? "ok" : "note", subject, fine ? if_fine : otherwise);
}

static bool check_perf(GError **error)
{
    struct mapwatch *watch = mapwatch__new(error);
    bool fine = watch;

    mapwatch__free(watch);
    return fine;
}

static void advise_on_surroundings(void)
{
    advise("pid namespace", proc__pid_namespace() == HOST_PID_NAMESPACE, "the host's",
           "in a container only its own processes can be profiled; run on the host, or share the "
           "host's pid namespace, for others");
    advise("processes", features__has_capability(CAP_SYS_PTRACE), "any user's can be profiled",
           "only your own can be profiled; others need CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH");
    advise("libraries",
           features__has_capability(CAP_SYS_ADMIN) ||
               features__has_capability(CAP_CHECKPOINT_RESTORE),
           "deleted and replaced ones can be probed",
           "deleted and replaced ones cannot be probed without CAP_CHECKPOINT_RESTORE");
    advise("priority", priority__is_real_time(), "real-time, so shedding is prompt",
           "shedding can be late when all cores are busy; it needs CAP_SYS_NICE, and real-time "
           "bandwidth in this cgroup");
    advise("glibc", hook__is_safe(), "commands count from their first call, also after dlopen",
           "older than 2.35: a command's early calls after dlopen are missed, unless you give "
           "--hook on");
}

static void print_costs(const struct kernel *kernel)
{
    const struct probe_costs *costs = &kernel->control->costs;
    double call_ns = calibrate__call_ns(kernel);

    printf("\nMeasured here, in microseconds:\n");
    if (kernel->backend == BACKEND_SESSION)
        printf("%8.2f  a call timed with a uretprobe\n", call_ns / 1e3);
    printf("%8.2f  a call timed at its return instruction\n",
           (costs->entry_ns + costs->return_ns) / 1e3);
    printf("%8.2f  a call that is only counted\n", costs->entry_ns / 1e3);
    printf("%8.2f  more where the entry has to be single-stepped\n", costs->step_ns / 1e3);
    printf("%8.2f  a sample\n", costs->sample_ns / 1e3);
    printf("The default budget pays for about %.0f timed calls a second in each thread.\n",
           DEFAULT_OVERHEAD_PERCENT / 100 * PROBE_SHARE * 1e9 / call_ns);
}

static bool try_probes(enum backend wanted)
{
    static const char *const verdicts[] = {
        [BACKEND_SESSION] = "session links: the fast path",
        [BACKEND_MULTI] = "multi links without sessions: returns are probed at their instructions, "
                          "which costs more; Linux 6.13 has sessions",
        [BACKEND_TRACEFS] = "tracefs events: returns are probed at their instructions, which costs "
                            "more, and shedding is slower; Linux 6.13 has sessions",
    };
    g_autoptr(GError) error = NULL;
    struct kernel *kernel =
        kernel__load(&(struct kernel_options){.backend = wanted, .rows = SMALL_TABLE_ROWS}, &error);

    if (kernel && calibrate(kernel, &error)) {
        say(kernel->backend == BACKEND_SESSION ? "ok" : "note", "probes",
            verdicts[kernel->backend]);
        advise(
            "seccomp", !kernel->control->seccomp_is_fatal, "no conflict with probes",
            "this kernel lets a filter kill a process at a uretprobe, so such processes get none");
        print_costs(kernel);
    } else {
        say("PROBLEM", "probes", error->message);
    }
    links__wait();
    kernel__free(kernel);
    return !error;
}

int command__doctor(const struct options *options)
{
    struct utsname system;

    uname(&system);
    printf("Linux %s on %s\n\n", system.release, system.machine);

    bool privileged = check("privileges", features__check_privileges, "enough to place probes");
    bool fine = privileged;
    fine &= check("BTF", features__check_btf, "the kernel describes its types");
    fine &= check("lockdown", features__check_lockdown, "does not keep BPF from tracing");
    fine &= check("/proc", features__check_proc, "shows our pid namespace");
    if (privileged) {
        fine &= check("BPF", features__check_bpf, "tracing programs and ring buffers work");
        fine &= check("perf events", check_perf, "can be opened on every processor");
        advise_on_surroundings();
    }
    return fine && try_probes(options->backend) ? EXIT_SUCCESS : EXIT_FAILURE;
}
