#include "procs/hook.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <zlib.h>

#define SYSTEM_CACHE "/var/cache"

extern const char hook_image[], hook_image_end[];

__asm__(".section .rodata\n"
        "hook_image: .incbin \"" HOOK_IMAGE "\"\n"
        "hook_image_end:\n"
        ".previous");

bool hook__is_safe(void)
{
    return strverscmp(gnu_get_libc_version(), "2.35") >= 0;
}

static bool holds_image(const char *path, size_t size)
{
    g_autofree char *contents = NULL;
    gsize length;

    return g_file_get_contents(path, &contents, &length, NULL) && length == size &&
           !memcmp(contents, hook_image, size);
}

char *hook__install(GError **error)
{
    size_t size = hook_image_end - hook_image;
    const char *cache = geteuid() ? g_get_user_cache_dir() : SYSTEM_CACHE;
    g_autofree char *folder = g_build_filename(cache, "peak-bpf", NULL);
    g_autofree char *path =
        g_strdup_printf("%s/hook-%08lx.so", folder, crc32(0, (const Bytef *)hook_image, size));
    struct statvfs mount;

    mode_t mask = umask(022);
    bool installed = holds_image(path, size) || (!g_mkdir_with_parents(folder, 0755) &&
                                                 g_file_set_contents(path, hook_image, size, NULL));
    int cause = errno;
    umask(mask);

    if (!installed)
        error__fail(error, "cannot write %s: %s", path, g_strerror(cause));
    else if (!statvfs(path, &mount) && mount.f_flag & ST_NOEXEC)
        error__fail(error, "%s is mounted noexec", folder);
    else
        return g_steal_pointer(&path);
    return NULL;
}
