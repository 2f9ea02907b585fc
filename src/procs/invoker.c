#include "procs/invoker.h"

#include "procs/proc.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_ANCESTORS 64

struct identity {
    uid_t uid;
    gid_t gid;
    gid_t *groups;
    int group_count;
};

struct invoker {
    bool under_sudo;
    struct identity user, root;
    char **environment;
};

static bool set_by_sudo(const char *name)
{
    static const char *const names[] = {"PATH", "HOME", "USER", "LOGNAME",  "SHELL",
                                        "MAIL", "TERM", "LANG", "USERNAME", NULL};

    return g_strv_contains(names, name) || g_str_has_prefix(name, "SUDO_");
}

char **invoker__merge_environments(char **typed, char **ours, char **arguments)
{
    char **merged = g_strdupv(typed);

    for (char **variable = ours; *variable; variable++) {
        g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);
        bool assigned = g_strv_contains((const char *const *)arguments, *variable);

        if (parts[0] && parts[1] && (assigned || !set_by_sudo(parts[0])))
            merged = g_environ_setenv(merged, parts[0], parts[1], TRUE);
    }
    return merged;
}

static bool is_sudo(int pid)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
    g_autofree char *comm = proc__comm(pid);
    struct stat program;

    return comm && g_str_has_prefix(comm, "sudo") && !stat(link, &program) && program.st_uid == 0 &&
           program.st_mode & S_ISUID;
}

/* sudo stays behind as our ancestor, and /proc still shows the environment that it was given. */
static char **environment_before_sudo(char **ours, const struct passwd *user)
{
    int pid = getppid();

    for (int i = 0; i < MAX_ANCESTORS && pid > 0; i++, pid = proc__status(pid, "PPid")) {
        if (!is_sudo(pid))
            continue;

        g_auto(GStrv) typed = proc__strings(pid, "environ");
        g_auto(GStrv) arguments = proc__strings(pid, "cmdline");
        if (typed && arguments)
            return invoker__merge_environments(typed, ours, arguments);
    }

    char **environment = g_strdupv(ours);
    if (user) {
        environment = g_environ_setenv(environment, "HOME", user->pw_dir, TRUE);
        environment = g_environ_setenv(environment, "USER", user->pw_name, TRUE);
        environment = g_environ_setenv(environment, "LOGNAME", user->pw_name, TRUE);
    }
    return environment;
}

/* The dynamic linker hides LD_LIBRARY_PATH and the like from a program with file capabilities. A
 * command does not inherit those, and would load other libraries without its variables. */
static char **environment_before_capabilities(void)
{
    bool were_hidden = getauxval(AT_SECURE) && geteuid() == getuid() && getegid() == getgid();

    return (were_hidden ? proc__first_environment() : NULL) ?: g_get_environ();
}

static void find_groups(struct invoker *invoker, const struct passwd *user)
{
    struct identity *identity = &invoker->user;

    invoker->root.gid = getegid();
    invoker->root.groups = g_new(gid_t, getgroups(0, NULL) + 1);
    invoker->root.group_count = getgroups(getgroups(0, NULL), invoker->root.groups);
    if (!user)
        return;
    while (getgrouplist(user->pw_name, identity->gid, identity->groups, &identity->group_count) < 0)
        identity->groups = g_renew(gid_t, identity->groups, identity->group_count);
}

static bool read_id(const char *variable, unsigned *id, GError **error)
{
    const char *text = g_getenv(variable);
    guint64 value;

    if (!text || !g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32 - 1, &value, NULL))
        return error__fail(error,
                           "%s is not a number, so the user behind sudo is not known; unset "
                           "SUDO_UID to run as root",
                           variable);
    *id = value;
    return true;
}

struct invoker *invoker__find(GError **error)
{
    struct invoker *invoker = g_new0(struct invoker, 1);

    invoker->under_sudo = geteuid() == 0 && g_getenv("SUDO_UID");
    if (!invoker->under_sudo) {
        invoker->environment = environment_before_capabilities();
        return invoker;
    }
    if (!read_id("SUDO_UID", &invoker->user.uid, error) ||
        !read_id("SUDO_GID", &invoker->user.gid, error)) {
        invoker__free(invoker);
        return NULL;
    }

    const struct passwd *user = getpwuid(invoker->user.uid);
    invoker->environment = environment_before_sudo(environ, user);
    find_groups(invoker, user);
    return invoker;
}

void invoker__free(struct invoker *invoker)
{
    if (!invoker)
        return;
    g_strfreev(invoker->environment);
    g_free(invoker->user.groups);
    g_free(invoker->root.groups);
    g_free(invoker);
}

char **invoker__environment(const struct invoker *invoker)
{
    return invoker->environment;
}

static void must_succeed(bool failed, const struct identity *identity)
{
    if (!failed)
        return;
    error__print("cannot act as user %u: %s", identity->uid, g_strerror(errno));
    _exit(EXIT_BEFORE_COMMAND);
}

static bool fail_to_take_groups(const struct identity *identity)
{
    return setgroups(identity->group_count, identity->groups) || setegid(identity->gid);
}

void invoker__assume(const struct invoker *invoker)
{
    const struct identity *user = &invoker->user;

    if (invoker->under_sudo)
        must_succeed(fail_to_take_groups(user) || seteuid(user->uid), user);
}

void invoker__resign(const struct invoker *invoker)
{
    if (invoker->under_sudo)
        must_succeed(seteuid(0) || fail_to_take_groups(&invoker->root), &invoker->root);
}

void invoker__become(const struct invoker *invoker)
{
    const struct identity *user = &invoker->user;

    if (invoker->under_sudo)
        must_succeed(fail_to_take_groups(user) || setresgid(user->gid, user->gid, user->gid) ||
                         setresuid(user->uid, user->uid, user->uid),
                     user);
}
