#include "scale/imprint.h"

#include "base/descriptor.h"

#include <gelf.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool hash_code(Elf *elf, GChecksum *hash)
{
    bool has_code = false;
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        bool is_code = gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR);
        const Elf_Data *data = is_code ? elf_rawdata(section, NULL) : NULL;

        if (!data || !data->d_buf)
            continue;
        g_checksum_update(hash, data->d_buf, data->d_size);
        has_code = true;
    }
    return has_code;
}

/* The C library's start-up files name GCC in every program, so any other name counts for more. */
static char *choose_compiler(const Elf_Data *comments)
{
    char *best = NULL;

    for (size_t at = 0; comments && comments->d_buf && at < comments->d_size;) {
        g_autofree char *name = g_strndup((char *)comments->d_buf + at, comments->d_size - at);

        at += strlen(name) + 1;
        if (!*name || g_str_has_prefix(name, "Linker") || g_str_has_prefix(name, "mold") ||
            (best && !g_str_has_prefix(best, "GCC")))
            continue;
        g_free(best);
        best = g_strdup(name);
    }
    return best;
}

static char *find_compiler(Elf *elf)
{
    char *compiler = NULL;
    GElf_Shdr header;
    size_t names = 0;

    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; names && !compiler && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_size < G_MAXUINT16 &&
            !g_strcmp0(elf_strptr(elf, names, header.sh_name), ".comment"))
            compiler = choose_compiler(elf_getdata(section, NULL));
    return compiler;
}

struct imprint imprint__of(const char *path, char **compiler)
{
    int fd = descriptor__open_regular(path);
    Elf *elf = fd >= 0 && elf_version(EV_CURRENT) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    struct imprint imprint = {0};
    struct stat file;

    *compiler = elf ? find_compiler(elf) : NULL;
    if (*compiler && !fstat(fd, &file) && hash_code(elf, hash)) {
        imprint = (struct imprint){.is_known = true, .changed = file.st_ctim};
        g_strlcpy(imprint.code, g_checksum_get_string(hash), sizeof(imprint.code));
    }
    elf_end(elf);
    if (fd >= 0)
        close(fd);
    return imprint;
}

bool imprint__has_same_code(const struct imprint *before, const struct imprint *after)
{
    return before->is_known && after->is_known && g_str_equal(before->code, after->code);
}

bool imprint__is_untouched(const struct imprint *before, const struct imprint *after)
{
    return imprint__has_same_code(before, after) &&
           before->changed.tv_sec == after->changed.tv_sec &&
           before->changed.tv_nsec == after->changed.tv_nsec;
}
