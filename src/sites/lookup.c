#include "sites/lookup.h"

#include "sites/debug_file.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/capability.h>

enum {
    LONGEST_SECONDS = 15,
    LONGEST_TEXT = 1024,
    LOW_PRIORITY = 10,
    NOBODY = 65534,
    CODE_FD = 0,
    ANSWERS_FD = 1,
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

/* A link that we kept open would keep its probes in the job. */
static bool keep_only(int code, int answers)
{
    int spare = fcntl(answers, F_DUPFD, ANSWERS_FD + 1);

    if (dup2(code, CODE_FD) < 0 || dup2(spare, ANSWERS_FD) < 0)
        return false;
    closefrom(ANSWERS_FD + 1);
    return open("/dev/null", O_WRONLY) == STDERR_FILENO;
}

static void step_back(void)
{
    struct rlimit no_core = {0, 0};
    sigset_t alarms;
    int fd = open("/proc/self/oom_score_adj", O_WRONLY);

    sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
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

/* The limit counts what we were born with too. */
static bool limit_memory(size_t more)
{
    g_autofree char *status = NULL;
    const char *field = g_file_get_contents("/proc/self/status", &status, NULL, NULL)
                            ? strstr(status, "\nVmData:")
                            : NULL;

    if (!field)
        return false;

    rlim_t bytes = strtoull(field + strlen("\nVmData:"), NULL, 10) * 1024 + more;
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

static void look_up(const char *path, const char *root, const GArray *offsets, size_t memory)
{
    struct image image;

    step_back();
    if (!image__open(&image, CODE_FD, path, NULL))
        return;

    int debug = debug_file__open(&image, path, root);
    struct positions *positions = positions__new(&image, offsets, send_answer, NULL);

    positions__from_symbols(positions, debug);
    if (memory && limit_memory(memory) && drop_privileges())
        positions__from_dwarf(positions, debug);
}

struct lookup *lookup__start(int fd, const char *path, const char *root, const GArray *offsets,
                             size_t memory)
{
    int answers = memfd_create("places", MFD_CLOEXEC);
    int child = answers < 0 ? -1 : fork();

    if (!child) {
        if (keep_only(fd, answers))
            look_up(path, root, offsets, memory);
        _exit(EXIT_SUCCESS);
    }
    if (child < 0) {
        if (answers >= 0)
            close(answers);
        return NULL;
    }

    struct lookup *lookup = g_new(struct lookup, 1);
    *lookup = (struct lookup){child, answers, offsets->len};
    return lookup;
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
