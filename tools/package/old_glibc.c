/* What the archive's program needs in order to run on glibc 2.28: the functions that came later.
 * The node's own glibc does the rest, so users, locales and time zones are the node's. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* On x86-64 the kernel's struct stat is glibc's, and struct stat64 too. */
int fstatat(int folder, const char *path, struct stat *status, int flags)
{
    return (int)syscall(SYS_newfstatat, folder, path, status, flags);
}

int stat(const char *path, struct stat *status)
{
    return fstatat(AT_FDCWD, path, status, 0);
}

int lstat(const char *path, struct stat *status)
{
    return fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

int fstat(int fd, struct stat *status)
{
    return (int)syscall(SYS_fstat, fd, status);
}

int stat64(const char *path, struct stat64 *status)
{
    return stat(path, (struct stat *)status);
}

int lstat64(const char *path, struct stat64 *status)
{
    return lstat(path, (struct stat *)status);
}

int fstat64(int fd, struct stat64 *status)
{
    return fstat(fd, (struct stat *)status);
}

pid_t gettid(void)
{
    return (pid_t)syscall(SYS_gettid);
}

int close_range(unsigned first, unsigned last, int flags)
{
    return (int)syscall(SYS_close_range, first, last, flags);
}

/* Now, or with `actions` in the child that they are for. Returns 0 or an errno. */
static int close_each(int lowest, posix_spawn_file_actions_t *actions)
{
    DIR *folder = opendir("/proc/self/fd");
    int cause = folder ? 0 : errno;

    if (!folder)
        return cause;
    for (const struct dirent *entry; !cause && (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);

        if (*entry->d_name == '.' || fd < lowest || fd == dirfd(folder))
            continue;
        if (actions)
            cause = posix_spawn_file_actions_addclose(actions, fd);
        else
            close(fd);
    }
    closedir(folder);
    return cause;
}

void closefrom(int lowest)
{
    if (close_range(lowest, ~0U, 0) && close_each(lowest, NULL))
        abort();
}

int posix_spawn_file_actions_addclosefrom_np(posix_spawn_file_actions_t *actions, int lowest)
{
    return close_each(lowest, actions);
}

typedef void constructor(int count, char **arguments, char **environment);
typedef int starter(void *main, int count, char **arguments, constructor *construct,
                    void (*destruct)(void), void (*end_loader)(void), void *stack_end);

extern constructor *__init_array_start[], *__init_array_end[];
starter __libc_start_main, old_start_main;
__asm__(".symver old_start_main, __libc_start_main@GLIBC_2.2.5");

static void run_constructors(int count, char **arguments, char **environment)
{
    for (constructor **each = __init_array_start; each != __init_array_end; each++)
        (*each)(count, arguments, environment);
}

/* Before 2.34, a program hands glibc the function that runs its constructors. Today's start-up code
 * passes NULL. */
__attribute__((visibility("hidden"))) int
__libc_start_main(void *main, int count, char **arguments, constructor *construct,
                  void (*destruct)(void), void (*end_loader)(void), void *stack_end)
{
    return old_start_main(main, count, arguments, construct ?: run_constructors, destruct,
                          end_loader, stack_end);
}
