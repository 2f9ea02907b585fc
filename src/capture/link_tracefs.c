#include "capture/link_tracefs.h"

#include "maps.h"
#include "procs/perf.h"
#include "procs/proc.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/mount.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A group is named after its profiler's pid namespace and pid. */
#define GROUP_FORMAT "peak_bpf_%lu_%d"

/* A mount that is attached nowhere changes nothing that others see. */
static int mount_privately(void)
{
    int context = syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC), root = -1;

    if (context < 0)
        return -1;
    if (!syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
        root = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
    close(context);
    return root;
}

static void *find_tracefs(void *unused)
{
    static const char *const places[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};

    (void)unused;
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        int root = open(places[i], O_PATH | O_CLOEXEC);

        if (root >= 0 && !faccessat(root, "uprobe_events", W_OK, AT_EACCESS))
            return GINT_TO_POINTER(root);
        if (root >= 0)
            close(root);
    }
    return GINT_TO_POINTER(mount_privately());
}

/* Never with O_TRUNC, which would delete everyone's definitions. */
static int open_in_tracefs(const char *path, int flags)
{
    static GOnce root = G_ONCE_INIT;

    return openat(GPOINTER_TO_INT(g_once(&root, find_tracefs, NULL)), path, flags | O_CLOEXEC);
}

bool link_tracefs__is_available(void)
{
    int fd = open_in_tracefs("uprobe_events", O_WRONLY | O_APPEND);

    return fd >= 0 && !close(fd);
}

static int send_commands(const char *commands)
{
    int fd = open_in_tracefs("uprobe_events", O_WRONLY | O_APPEND);

    if (fd < 0)
        return -errno;

    int result = write(fd, commands, strlen(commands)) < 0 ? -errno : 0;
    close(fd);
    return result;
}

static void undefine(const char *event)
{
    g_autofree char *command = g_strdup_printf("-:%s\n", event);

    send_commands(command);
}

static char *event_name(uint32_t number)
{
    return g_strdup_printf(GROUP_FORMAT "/link_%u", proc__pid_namespace(), getpid(), number);
}

void link_tracefs__sweep(void)
{
    int fd = open_in_tracefs("uprobe_events", O_RDONLY);
    FILE *list = fd >= 0 ? fdopen(fd, "r") : NULL;
    g_autoptr(GHashTable) stale = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *line = NULL;
    unsigned long own_namespace = proc__pid_namespace(), namespace;
    size_t room = 0;
    int pid;

    if (!list)
        return;
    /* Whether another namespace's run is alive cannot be told, but the kernel refuses to remove
     * an event that is in use. */
    while (getline(&line, &room, list) > 0)
        if (sscanf(line, "p:" GROUP_FORMAT, &namespace, &pid) == 2 &&
            (namespace != own_namespace || pid == getpid() || (kill(pid, 0) && errno == ESRCH)))
            g_hash_table_add(stale, g_strndup(line + 2, strcspn(line + 2, " ")));
    fclose(list);

    g_autofree char **events = (char **)g_hash_table_get_keys_as_array(stale, NULL);
    for (char **event = events; *event; event++)
        undefine(*event);
}

static int define(const char *event, const struct link_request *request, uint64_t *event_id)
{
    g_autoptr(GString) commands = g_string_new(NULL);
    g_autofree char *id_path = g_strdup_printf("events/%s/id", event);
    char id[32] = "";

    for (uint32_t i = 0; i < request->count; i++)
        g_string_append_printf(commands, "p:%s %s:0x%" PRIx64 "\n", event, request->path,
                               request->offsets[i]);

    int result = send_commands(commands->str);
    if (result)
        return result;

    int fd = open_in_tracefs(id_path, O_RDONLY);
    if (fd < 0)
        return -errno;
    result = read(fd, id, sizeof(id) - 1) < 0 ? -errno : 0;
    close(fd);
    *event_id = strtoull(id, NULL, 10);
    return result;
}

static int arm(int program, uint64_t event_id, int pid)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_TRACEPOINT, .config = event_id};

    /* The program runs on every processor, whichever one the event is opened on. */
    int fd = pid ? perf__open(&attributes, proc__live_thread(pid) ?: pid, -1)
                 : perf__open(&attributes, -1, sched_getcpu());
    if (fd < 0 || !ioctl(fd, PERF_EVENT_IOC_SET_BPF, program))
        return fd;

    int cause = errno;
    close(fd);
    return -cause;
}

int link_tracefs__create(int program, int cookie_map, uint32_t number,
                         const struct link_request *request, uint64_t *event_id)
{
    g_autofree char *event = event_name(number);
    int result = define(event, request, event_id);

    for (uint32_t i = 0; !result && i < request->count; i++) {
        struct cookie_key key = {request->offsets[i], *event_id};

        result = bpf_map_update_elem(cookie_map, &key, &request->cookies[i], BPF_ANY);
    }
    if (!result)
        result = arm(program, *event_id, request->pid);
    if (result < 0)
        link_tracefs__remove(cookie_map, number, *event_id, request->offsets, request->count);
    return result;
}

void link_tracefs__remove(int cookie_map, uint32_t number, uint64_t event_id,
                          const uint64_t *offsets, uint32_t count)
{
    g_autofree char *event = event_name(number);

    /* The cookies go first: the kernel gives the next event the id that this one frees. */
    for (uint32_t i = 0; i < count; i++) {
        struct cookie_key key = {offsets[i], event_id};

        bpf_map_delete_elem(cookie_map, &key);
    }
    undefine(event);
}
