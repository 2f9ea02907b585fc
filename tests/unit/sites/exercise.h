/* Puts bytes through every part of this folder as an ELF file, for tests and the fuzzer alike. */
#pragma once

#include "sites/plan.h"
#include "sites/unwind.h"

#include <sys/mman.h>
#include <unistd.h>

static inline int memory_file(const void *bytes, size_t size)
{
    int fd = memfd_create("elf", MFD_CLOEXEC);

    if (fd < 0 || write(fd, bytes, size) != (ssize_t)size)
        g_error("cannot make a file in memory");
    return fd;
}

static inline struct binary *locate_anywhere(void *binary, uint64_t address, uint64_t *offset)
{
    *offset = address;
    return binary;
}

static inline bool read_nothing(G_GNUC_UNUSED void *context, G_GNUC_UNUSED uint64_t address,
                                G_GNUC_UNUSED void *buffer, G_GNUC_UNUSED size_t size)
{
    return false;
}

static inline void walk_from(struct binary *binary, const struct body *body)
{
    struct address_space space = {locate_anywhere, read_nothing, binary};
    uint64_t words[32];
    struct stack_copy stack = {body->start + body->size / 2, 0x10000,      0x10040,
                               (const uint8_t *)words,       sizeof words, 0};
    struct unwind_frame frames[8];
    struct site landing;

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        words[i] = body->start + i;
    g_assert_cmpuint(unwind__stack(&space, &stack, frames, G_N_ELEMENTS(frames)), >=, 1);
    plan__landing(binary, stack.ip, &landing);
}

/* Aborts if a site lies outside the file. Returns the number of bodies. */
static inline size_t exercise(struct binary *binary, uint64_t file_size)
{
    struct targets *targets = targets__new();
    size_t bodies = 0;

    targets__add_names(targets, "*", "-t", NULL);

    g_autoptr(GPtrArray) plans = plan__routines(binary, targets);
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(struct site));

    for (guint i = 0; i < plans->len; i++) {
        const struct routine_plan *plan = plans->pdata[i];

        g_assert_true(!plan->problem == (plan->bodies->len > 0));
        plan__returns(binary, plan, sites);
        for (guint j = 0; j < plan->bodies->len; j++, bodies++) {
            const struct body *body = &g_array_index(plan->bodies, struct body, j);

            g_array_append_val(sites, body->entry);
            walk_from(binary, body);
        }
    }
    for (guint i = 0; i < sites->len; i++)
        g_assert_cmpuint(g_array_index(sites, struct site, i).offset, <, file_size);
    targets__free(targets);
    return bodies;
}

/* Returns 0 for a file that is refused. */
static inline size_t exercise_bytes(const void *bytes, size_t size)
{
    int fd = memory_file(bytes, size);
    g_autoptr(GError) error = NULL;
    struct binary *binary = binary__open(fd, "/nonexistent/lib.so", "/", &error);
    size_t bodies = binary ? exercise(binary, size) : 0;

    g_assert_true(!binary != !error);
    binary__close(binary);
    close(fd);
    return bodies;
}
