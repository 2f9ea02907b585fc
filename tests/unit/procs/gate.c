/* The hook's patience. A real process is stepped from poll to poll, so no clock decides. */
#include "procs/gate.h"
#include "base/clock.h"
#include "unit.h"

#include "handshake.h"
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRESH_BEAT_NS (clock__now() + 3600 * SECOND)
#define OLD_BEAT_NS 1

struct visit {
    struct gate *gate;
    struct gate_pulse *pulse;
    int pid;
};

/* Runs it to the entry of its next poll. False if it ends first. */
static bool polls_again(const struct visit *visit)
{
    struct user_regs_struct registers;
    int status;

    do {
        assert_int_equal(ptrace(PTRACE_SYSCALL, visit->pid, NULL, NULL), 0);
        assert_int_equal(waitpid(visit->pid, &status, 0), visit->pid);
        if (!WIFSTOPPED(status))
            return false;
        assert_int_equal(ptrace(PTRACE_GETREGS, visit->pid, NULL, &registers), 0);
    } while (registers.orig_rax != SYS_poll || (long long)registers.rax != -ENOSYS);
    return true;
}

static struct visit start_visit(void)
{
    struct visit visit = {gate__new(3600 * SECOND, NULL), NULL, 0};
    g_auto(GStrv) environment = gate__add_to_environment(visit.gate, HOOK_IMAGE, NULL);

    visit.pulse = shmat(strtol(g_environ_getenv(environment, GATE_VARIABLE), NULL, 10), NULL, 0);
    visit.pulse->beat_ns = FRESH_BEAT_NS;
    visit.pid = fork();
    if (!visit.pid) {
        if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL))
            execle("/bin/true", "true", NULL, environment);
        _exit(1);
    }
    assert_int_equal(waitpid(visit.pid, NULL, 0), visit.pid);
    assert_true(polls_again(&visit));
    return visit;
}

/* Returns how often it still polled. */
static unsigned end_visit(struct visit *visit, uint64_t beat_ns)
{
    unsigned polls = 0;

    visit->pulse->beat_ns = beat_ns;
    while (polls_again(visit))
        polls++;
    shmdt(visit->pulse);
    gate__free(visit->gate);
    return polls;
}

TEST(a_stall_of_the_whole_machine_is_not_taken_for_a_frozen_loader)
{
    struct visit visit = start_visit();

    for (int stall = 0; stall < 3; stall++) {
        visit.pulse->beat_ns = OLD_BEAT_NS;
        assert_true(polls_again(&visit));
        assert_true(polls_again(&visit));
        visit.pulse->beat_ns = FRESH_BEAT_NS;
        assert_true(polls_again(&visit));
    }
    assert_int_equal(end_visit(&visit, 0), 0);
}

TEST(a_loader_that_stays_silent_is_given_up)
{
    struct visit visit = start_visit();

    assert_in_range(end_visit(&visit, OLD_BEAT_NS), 1, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stall_of_the_whole_machine_is_not_taken_for_a_frozen_loader),
        cmocka_unit_test(a_loader_that_stays_silent_is_given_up),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
