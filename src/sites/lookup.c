#include "sites/lookup.h"

#include "sites/debug_file.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/capability.h>

#define CHILD_NAME "peak-bpf-lookup"

enum {
    LONGEST_SECONDS = 15,
    LONGEST_TEXT = 1024,
    LOW_PRIORITY = 10,
    NOBODY = 65534,
    CODE_FD = 0,
    ANSWERS_FD = 1,
    OFFSETS_FD = 3,
    MEMORY_FOR_SYMBOLS = 256 << 20,
};

struct lookup {
    int child; /* 0 once it has been waited for */
    int answers;
    unsigned count;
};

/* Its texts follow, without their ends. */
struct answer {
    uint64_t offset;
    uint32_t line;
    uint16_t function_length, source_length;
};

static uint16_t length_of(const char *text)
{
    return text ? strnlen(text, LONGEST_TEXT) : 0;
}

static void send_answer(void *unused, uint64_t offset, const struct position *position)
{
    struct answer answer = {offset, position->line, length_of(position->function),
                            length_of(position->source)};
    struct iovec parts[] = {{&answer, sizeof(answer)},
                            {position->function, answer.function_length},
                            {position->source, answer.source_length}};

    (void)unused;
    if (writev(ANSWERS_FD, parts, G_N_ELEMENTS(parts)) < 0)
        _exit(EXIT_FAILURE);
}

static void step_back(void)
{
    struct rlimit no_core = {0, 0};
    sigset_t alarms;
    int fd = open("/proc/self/oom_score_adj", O_WRONLY);

    prctl(PR_SET_NAME, CHILD_NAME);
    setpriority(PRIO_PROCESS, 0, LOW_PRIORITY);
    setrlimit(RLIMIT_CORE, &no_core);
    if (fd >= 0) {
        dprintf(fd, "1000");
        close(fd);
    }
    signal(SIGALRM, SIG_DFL);
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    sigprocmask(SIG_UNBLOCK, &alarms, NULL);
    alarm(LONGEST_SECONDS);
}

/* To so much more than is in use. A lower limit stays. */
static bool limit_memory(size_t more)
{
    g_autofree char *status = NULL;
    const char *field = g_file_get_contents("/proc/self/status", &status, NULL, NULL)
                            ? strstr(status, "\nVmData:")
                            : NULL;

    if (!field)
        return false;

    rlim_t bytes = strtoull(field + strlen("\nVmData:"), NULL, 10) * 1024 + more;
    struct rlimit before;

    if (getrlimit(RLIMIT_DATA, &before))
        return false;
    bytes = MIN(bytes, before.rlim_cur);
    return !setrlimit(RLIMIT_DATA, &(struct rlimit){bytes, bytes});
}

/* A service may lack the capability to change its user, but can still give up all others. */
static bool drop_privileges(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};

    if (!geteuid() && !setgroups(0, NULL) && !setgid(NOBODY) && setuid(NOBODY) && errno != EPERM)
        return false;
    return !syscall(SYS_capset, &header, none) && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
           !prctl(PR_SET_DUMPABLE, 0);
}

static GArray *receive_offsets(void)
{
    GArray *offsets = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    FILE *file = fdopen(OFFSETS_FD, "r");

    for (uint64_t offset; file && fread(&offset, sizeof(offset), 1, file);)
        g_array_append_val(offsets, offset);
    if (file)
        fclose(file);
    return offsets;
}

/* Opening a debug file may take privileges, and only the file's headers can name it. */
static void look_up(const char *path, const char *root, size_t memory)
{
    struct image image;

    step_back();
    /* Privileges that came with the exec are not the caller's to use. */
    if (getauxval(AT_SECURE) && !drop_privileges())
        return;
    if (!limit_memory(MEMORY_FOR_SYMBOLS + memory) || !image__open(&image, CODE_FD, path, NULL))
        return;

    struct debug_search search = debug_file__search(&image, path, root);
    if (!drop_privileges())
        return;

    int debug = debug_file__choose(&search);
    g_autoptr(GArray) offsets = receive_offsets();
    struct positions *positions = positions__new(&image, offsets, send_answer, NULL);

    positions__from_symbols(positions, debug);
    if (memory && limit_memory(memory))
        positions__from_dwarf(positions, debug);
}

void lookup__serve_if_child(int count, char **arguments)
{
    if (count != 4 || strcmp(arguments[0], CHILD_NAME) != 0)
        return;
    look_up(arguments[1], arguments[2], strtoull(arguments[3], NULL, 10));
    _exit(EXIT_SUCCESS);
}

static bool is_real_time(void)
{
    int policy = sched_getscheduler(0) & ~SCHED_RESET_ON_FORK;

    return policy == SCHED_RR || policy == SCHED_FIFO;
}

/* A fork would keep our BPF maps and others' data within the child's reach, and a link that it kept
 * open would keep its probes in the job. Returns 0 if there is no child. */
static int spawn(char **arguments, int code, int offsets, int answers)
{
    const char *libraries = g_getenv("LD_LIBRARY_PATH");
    g_autofree char *setting = libraries ? g_strconcat("LD_LIBRARY_PATH=", libraries, NULL) : NULL;
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    pid_t child;

    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);

    bool failed =
        posix_spawn_file_actions_adddup2(&files, code, CODE_FD) ||
        posix_spawn_file_actions_adddup2(&files, answers, ANSWERS_FD) ||
        posix_spawn_file_actions_adddup2(&files, offsets, OFFSETS_FD) ||
        posix_spawn_file_actions_addclosefrom_np(&files, OFFSETS_FD + 1) ||
        posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0) ||
        posix_spawnattr_setschedpolicy(&attributes, SCHED_OTHER) ||
        posix_spawnattr_setflags(&attributes, is_real_time() ? POSIX_SPAWN_SETSCHEDULER : 0) ||
        posix_spawn(&child, "/proc/self/exe", &files, &attributes, arguments,
                    (char *[]){setting, NULL});

    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failed ? 0 : child;
}

struct lookup *lookup__start(int fd, const char *path, const char *root, const GArray *offsets,
                             size_t memory)
{
    g_autofree char *bytes = g_strdup_printf("%zu", memory);
    char *arguments[] = {CHILD_NAME, (char *)path, (char *)(root ?: ""), bytes, NULL};
    size_t size = offsets->len * sizeof(uint64_t);
    int asked = memfd_create("offsets", MFD_CLOEXEC);
    struct lookup lookup = {.answers = memfd_create("places", MFD_CLOEXEC), .count = offsets->len};

    if (asked >= 0 && lookup.answers >= 0 && pwrite(asked, offsets->data, size, 0) == (ssize_t)size)
        lookup.child = spawn(arguments, fd, asked, lookup.answers);
    if (asked >= 0)
        close(asked);
    if (!lookup.child && lookup.answers >= 0)
        close(lookup.answers);
    return lookup.child ? g_memdup2(&lookup, sizeof(lookup)) : NULL;
}

static bool read_text(FILE *answers, uint16_t length, char **text)
{
    char buffer[LONGEST_TEXT];

    if (length > sizeof(buffer) || fread(buffer, 1, length, answers) != length)
        return false;
    *text = length ? g_utf8_make_valid(buffer, length) : NULL;
    return true;
}

bool lookup__finish(struct lookup *lookup, bool may_wait,
                    void (*take)(void *context, uint64_t offset, struct position *position),
                    void *context)
{
    struct answer answer;

    if (!TEMP_FAILURE_RETRY(waitpid(lookup->child, NULL, may_wait ? 0 : WNOHANG)))
        return false;
    lookup->child = 0;

    FILE *answers = fdopen(lookup->answers, "r");
    if (!answers)
        return true;
    lookup->answers = -1;
    rewind(answers);
    for (unsigned i = 0; i < 2 * lookup->count && fread(&answer, sizeof(answer), 1, answers); i++) {
        struct position *position = g_new0(struct position, 1);

        position->line = answer.line;
        if (!read_text(answers, answer.function_length, &position->function) ||
            !read_text(answers, answer.source_length, &position->source)) {
            position__free(position);
            break;
        }
        take(context, answer.offset, position);
    }
    fclose(answers);
    return true;
}

void lookup__free(struct lookup *lookup)
{
    if (lookup->child) {
        kill(lookup->child, SIGKILL);
        waitpid(lookup->child, NULL, 0);
    }
    if (lookup->answers >= 0)
        close(lookup->answers);
    g_free(lookup);
}
