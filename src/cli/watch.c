#include "cli/watch.h"

#include "base/clock.h"
#include "procs/proc.h"

#include <unistd.h>

#define MAX_PIDS_NAMED 4

/* A thread's id stands for its process. */
static bool find_processes(const GArray *ids, GArray *pids, GError **error)
{
    for (unsigned i = 0; i < ids->len; i++) {
        int id = g_array_index(ids, int, i), pid = proc__status(id, "Tgid");

        if (pid <= 0 || pid == getpid())
            return error__fail(error, "no such process: %d", id);
        if (!proc__live_thread(pid))
            return error__fail(error, "no such process: %d has ended, or is a kernel thread", id);
        g_array_append_val(pids, pid);
    }
    return true;
}

static char *describe(const GArray *pids)
{
    GString *text = g_string_new(pids->len > 1 ? "pids" : "pid");

    for (unsigned i = 0; i < MIN(pids->len, MAX_PIDS_NAMED); i++) {
        g_autofree char *comm = proc__comm(g_array_index(pids, int, i));

        g_string_append_printf(text, "%s %d (%s)", i ? "," : "", g_array_index(pids, int, i),
                               comm ? comm : "?");
    }
    if (pids->len > MAX_PIDS_NAMED)
        g_string_append_printf(text, " and %u more", pids->len - MAX_PIDS_NAMED);
    return g_string_free(text, FALSE);
}

static bool start_on_node(struct session *session, GError **error)
{
    const struct options *options = session->options;
    struct node_scope node = {options->cgroup, (char **)options->excluded_users->pdata,
                              (char **)options->excluded_jobs->pdata,
                              options->keep_libraries_s * SECOND};
    g_autofree char *subject =
        node.cgroup ? g_strdup_printf("cgroup %s", node.cgroup) : g_strdup("the whole node");

    if (!session__open(session, error) || !capture__add_node(session->capture, &node, error))
        return false;
    session__start(session, subject);
    return true;
}

bool watch__start(struct session *session, GError **error)
{
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int));

    if (session->options->whole_node)
        return start_on_node(session, error);
    if (!find_processes(session->options->pids, pids, error) || !session__open(session, error))
        return false;

    g_autofree char *subject = describe(pids);
    for (unsigned i = 0; i < pids->len; i++)
        if (!capture__add_process(session->capture, g_array_index(pids, int, i), error))
            return false;
    session__start(session, subject);
    return true;
}

bool watch__is_over(const struct session *session)
{
    return session__is_due(session) ||
           (!session->options->whole_node && !capture__processes(session->capture));
}
