#include "scale/orphans.h"

#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* The kernel gives orphans to a process's first thread, which is the one that runs tasks. */
static GArray *list_children(void)
{
    GArray *children = g_array_new(FALSE, FALSE, sizeof(int));
    g_autofree char *text = NULL;
    int pid;

    g_file_get_contents("/proc/thread-self/children", &text, NULL, NULL);
    for (char *rest = text; rest && (pid = (int)strtol(rest, &rest, 10)) > 0;)
        g_array_append_val(children, pid);
    return children;
}

GArray *orphans__adopt(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return list_children();
}

void orphans__reap(int task)
{
    for (;;) {
        siginfo_t status = {0};

        if (waitid(P_ALL, 0, &status, WEXITED | WNOHANG | WNOWAIT) || !status.si_pid ||
            status.si_pid == task)
            return;
        waitpid(status.si_pid, NULL, 0);
    }
}

static bool is_among(const GArray *pids, int pid)
{
    for (guint i = 0; i < pids->len; i++)
        if (g_array_index(pids, int, i) == pid)
            return true;
    return false;
}

/* Returns whether there were any. A child's id is ours until we reap it. */
static bool end_generation(const GArray *spared)
{
    g_autoptr(GArray) children = list_children();
    bool has_ended_any = false;

    for (guint i = 0; i < children->len; i++) {
        int pid = g_array_index(children, int, i);

        if (!is_among(spared, pid) && !kill(pid, SIGKILL))
            has_ended_any |= waitpid(pid, NULL, 0) == pid;
    }
    return has_ended_any;
}

void orphans__end(GArray *spared)
{
    while (end_generation(spared))
        continue;
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    g_array_unref(spared);
}
