/* Debian has Zydis only as a shared library, so the archive's program holds that file, and loads it
 * from memory when it first decodes an instruction. A file beside the program would not do: ld.so
 * ignores $ORIGIN after a change of user, and with file capabilities. */
#include "base/error.h"

#include <Zydis/Zydis.h>
#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

extern const char zydis_image[], zydis_image_end[];

__asm__(".section .rodata\n"
        "zydis_image: .incbin \"" ZYDIS_IMAGE "\"\n"
        "zydis_image_end:\n"
        ".previous");

static G_NORETURN void give_up(const char *cause)
{
    error__print("cannot load the built-in Zydis library: %s; build peak-bpf on this machine",
                 cause);
    _exit(EXIT_FAILURE);
}

static void *load(G_GNUC_UNUSED void *unused)
{
    ssize_t size = zydis_image_end - zydis_image;
    int fd = memfd_create("libZydis", MFD_CLOEXEC);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

    if (fd < 0 || write(fd, zydis_image, size) != size)
        give_up(g_strerror(errno));

    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        give_up(dlerror());
    close(fd);
    return library;
}

static void *find(void **function, const char *name)
{
    static GOnce library = G_ONCE_INIT;

    if (!g_atomic_pointer_get(function))
        g_atomic_pointer_set(function, dlsym(g_once(&library, load, NULL), name));
    return g_atomic_pointer_get(function);
}

#define FORWARD(name, ...)                                                                         \
    static void *function;                                                                         \
    return ((typeof(&(name)))find(&function, #name))(__VA_ARGS__)

ZyanStatus ZydisDecoderInit(ZydisDecoder *decoder, ZydisMachineMode mode, ZydisStackWidth width)
{
    FORWARD(ZydisDecoderInit, decoder, mode, width);
}

ZyanStatus ZydisDecoderDecodeFull(const ZydisDecoder *decoder, const void *code, ZyanUSize length,
                                  ZydisDecodedInstruction *instruction,
                                  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT])
{
    FORWARD(ZydisDecoderDecodeFull, decoder, code, length, instruction, operands);
}

ZyanStatus ZydisDecoderDecodeInstruction(const ZydisDecoder *decoder, ZydisDecoderContext *context,
                                         const void *code, ZyanUSize length,
                                         ZydisDecodedInstruction *instruction)
{
    FORWARD(ZydisDecoderDecodeInstruction, decoder, context, code, length, instruction);
}

ZydisRegister ZydisRegisterGetLargestEnclosing(ZydisMachineMode mode, ZydisRegister part)
{
    FORWARD(ZydisRegisterGetLargestEnclosing, mode, part);
}

ZydisRegisterWidth ZydisRegisterGetWidth(ZydisMachineMode mode, ZydisRegister whole)
{
    FORWARD(ZydisRegisterGetWidth, mode, whole);
}
