/* Walks this process's own stack, inside real libraries and inside assembly of known shape. */
#include "support.h"

#include "sites/unwind.h"

#include <alloca.h>
#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>

enum {
    PAGE = 4096,
    SHORT_COPY = 16 << 10,
    LONG_COPY = 40 << 10,
    SAMPLES = 100,
    MOST_FRAMES = 64,
    ORDER = 200,
    LENGTH = ORDER * ORDER,
};

struct mapping {
    uint64_t start, size, offset;
    int fd;
    struct binary *binary;
};

struct sample {
    struct stack_copy copy;
    uint8_t bytes[LONG_COPY];
};

static GArray *mappings;
static struct sample samples[SAMPLES];
static volatile sig_atomic_t sample_count, sampling;
static void *routine;
static double x[LENGTH], y[LENGTH], z[LENGTH];

static int add_mappings(struct dl_phdr_info *object, G_GNUC_UNUSED size_t size,
                        G_GNUC_UNUSED void *context)
{
    const char *path = object->dlpi_name[0] ? object->dlpi_name : "/proc/self/exe";

    for (int i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        struct mapping mapping = {object->dlpi_addr + segment->p_vaddr, segment->p_filesz,
                                  segment->p_offset, -1, NULL};

        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) || path[0] != '/')
            continue;
        mapping.fd = open(path, O_RDONLY | O_CLOEXEC);
        mapping.binary = binary__open(mapping.fd, path, "/", NULL);
        g_array_append_val(mappings, mapping);
    }
    return 0;
}

static void clear_mapping(void *pointer)
{
    struct mapping *mapping = pointer;

    binary__close(mapping->binary);
    close(mapping->fd);
}

static struct binary *locate(G_GNUC_UNUSED void *context, uint64_t address, uint64_t *offset)
{
    for (guint i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);

        if (address - mapping->start < mapping->size) {
            *offset = address - mapping->start + mapping->offset;
            return mapping->binary;
        }
    }
    return NULL;
}

static bool read_self(G_GNUC_UNUSED void *context, uint64_t address, void *buffer, size_t size)
{
    memcpy(buffer, (const void *)address, size);
    return true;
}

static const struct address_space space = {.locate = locate, .read = read_self};

static void *load(const char *path, const char *name)
{
    require_file(path);

    void *library = dlopen(path, RTLD_NOW);

    assert_non_null(library);
    g_array_set_size(mappings, 0);
    dl_iterate_phdr(add_mappings, NULL);
    return dlsym(library, name);
}

__attribute__((no_sanitize("address"))) static void
take_sample(G_GNUC_UNUSED int number, G_GNUC_UNUSED siginfo_t *info, void *context)
{
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

    if (!sampling || sample_count == SAMPLES)
        return;

    struct sample *sample = &samples[sample_count];
    const volatile uint8_t *stack = (const uint8_t *)registers[REG_RSP];

    sample->copy = (struct stack_copy){registers[REG_RIP], registers[REG_RSP], registers[REG_RBP],
                                       sample->bytes,      LONG_COPY,          0};
    for (size_t i = 0; i < sample->copy.size; i++)
        sample->bytes[i] = stack[i];
    sample_count++;
}

/* What a walk must pass through: the compiler's own idea of the workload's return address. */
static volatile uint64_t expected_return;
#define WORKLOAD __attribute__((noinline)) static void
#define MARK_RETURN() (expected_return = (uint64_t)__builtin_return_address(0))

static const int one = 1, order = ORDER, length = LENGTH;

WORKLOAD call_ddot(void)
{
    ((double (*)(const int *, double *, const int *, double *, const int *))routine)(&length, x,
                                                                                     &one, y, &one);
    MARK_RETURN();
}

WORKLOAD call_dnrm2(void)
{
    ((double (*)(const int *, double *, const int *))routine)(&length, x, &one);
    MARK_RETURN();
}

WORKLOAD call_dgemm(void)
{
    typedef void dgemm(const char *, const char *, const int *, const int *, const int *, double *,
                       double *, const int *, double *, const int *, double *, double *,
                       const int *);
    double alpha = 1, beta = 0;

    ((dgemm *)routine)("N", "N", &order, &order, &order, &alpha, x, &order, y, &order, &beta, z,
                       &order);
    MARK_RETURN();
}

static void *fft_plan;

WORKLOAD call_fftw(void)
{
    ((void (*)(void *))routine)(fft_plan);
    MARK_RETURN();
}

static void sample_workload(void (*workload)(void))
{
    struct sigaction action = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct itimerval often = {{0, 1000}, {0, 1000}}, never = {{0, 0}, {0, 0}};

    sample_count = 0;
    sigaction(SIGPROF, &action, NULL);
    setitimer(ITIMER_PROF, &often, NULL);
    for (sampling = true; sample_count < SAMPLES;)
        workload();
    sampling = false;
    setitimer(ITIMER_PROF, &never, NULL);
}

static size_t walk_sample(int index, size_t size, struct unwind_frame *frames)
{
    struct stack_copy copy = samples[index].copy;

    copy.size = MIN(copy.size, size);
    return unwind__stack(&space, &copy, frames, MOST_FRAMES);
}

/* The index of the first frame from `from` on that is in the same file as `address`, or `count`. */
static size_t first_frame_beside(uint64_t address, const struct unwind_frame *frames, size_t from,
                                 size_t count)
{
    uint64_t offset;

    while (from < count && locate(NULL, frames[from].ip, &offset) != locate(NULL, address, &offset))
        from++;
    return from;
}

/* The percentage of the samples under the routine's library whose walk reaches the workload. None
 * may come out of the library anywhere else. Further in, this program has frames too: a sanitizer
 * puts its own memset there. */
static int share_reaching(const char *name, size_t size)
{
    int inside = 0, reached = 0;

    for (int i = 0; i < SAMPLES; i++) {
        struct unwind_frame frames[MOST_FRAMES];
        size_t count = walk_sample(i, size, frames);
        size_t library = first_frame_beside((uint64_t)routine, frames, 0, count);
        size_t depth = first_frame_beside(expected_return, frames, library, count);

        inside += library < count;
        if (depth + 1 < count) {
            assert_int_equal(frames[depth + 1].ip, expected_return);
            reached++;
        }
    }

    int share = 100 * reached / MAX(inside, 1);

    print_message("%s: %d%% of %d samples reach the caller with %zu KiB of stack\n", name, share,
                  inside, size >> 10);
    return share;
}

static void walks_out_of_vector_kernels(G_GNUC_UNUSED void **state)
{
    routine = load(OPENBLAS_MAIN, "ddot_");
    sample_workload(call_ddot);
    assert_in_range(share_reaching("ddot_", SHORT_COPY), 95, 100);

    routine = load(OPENBLAS_MAIN, "dnrm2_");
    sample_workload(call_dnrm2);
    assert_in_range(share_reaching("dnrm2_", SHORT_COPY), 95, 100);
}

/* On some processors the kernel's frame alone is larger than the short copy. */
static void walks_out_of_dgemm(G_GNUC_UNUSED void **state)
{
    routine = load(OPENBLAS_MAIN, "dgemm_");
    sample_workload(call_dgemm);
    share_reaching("dgemm_", SHORT_COPY);
    assert_in_range(share_reaching("dgemm_", LONG_COPY), 95, 100);
}

static void walks_out_of_fftw(G_GNUC_UNUSED void **state)
{
    enum {
        FORWARD = -1,
        ESTIMATE = 64
    };
    void *(*plan)(int, void *, void *, int, unsigned) = load(FFTW, "fftw_plan_dft_1d");

    fft_plan = plan(3840, x, z, FORWARD, ESTIMATE);
    routine = load(FFTW, "fftw_execute");
    sample_workload(call_fftw);
    assert_in_range(share_reaching("fftw_execute", SHORT_COPY), 95, 100);
}

static void *load_fixture(const char *flags, const char *name)
{
    g_autofree char *file = g_strdup_printf("frames%x.so", g_str_hash(flags));
    g_autofree char *path = g_canonicalize_filename(file, NULL);

    if (access(path, F_OK) != 0)
        RUN("gcc -O2 -shared -fPIC %s -o %s $FIXTURES/callers.c $FIXTURES/frames.S", flags, file);
    return load(path, name);
}

WORKLOAD call_fixture(void)
{
    struct stack_copy *copy = &samples[0].copy;

    *copy = (struct stack_copy){.bytes = samples[0].bytes, .size = SHORT_COPY};
    ((void (*)(void *, void *, size_t))routine)(copy, samples[0].bytes, copy->size);
    MARK_RETURN();
}

static const char *name_at(uint64_t address)
{
    Dl_info found;

    return dladdr((void *)address, &found) && found.dli_sname ? found.dli_sname : "";
}

static void stale_return_addresses_do_not_mislead(G_GNUC_UNUSED void **state)
{
    static const char *const callers[] = {"call_fixed", "call_aligned", "call_computed",
                                          "call_tail", "call_realigned"};

    for (size_t i = 0; i < 2 * G_N_ELEMENTS(callers); i++) {
        routine = load_fixture(i % 2 ? "-fno-omit-frame-pointer" : "", callers[i / 2]);
        for (int round = 0; round < 140; round++) {
            struct unwind_frame frames[MOST_FRAMES];

            /* Every alignment of the stack in turn. */
            volatile char shift[16 * round + 1];

            shift[0] = 0;
            call_fixture();
            assert_int_equal(shift[0], 0);
            assert_in_range(walk_sample(0, SHORT_COPY, frames), 4, MOST_FRAMES);
            assert_string_equal(name_at(frames[1].ip), callers[i / 2]);
            assert_int_equal(frames[3].ip, expected_return);
        }
    }
}

static void names_the_callee_however_it_is_linked(G_GNUC_UNUSED void **state)
{
    static const char *const ways[] = {"", "-fno-plt", "-Wl,-z,ibtplt", "-Wl,-Bsymbolic"};
    struct unwind_frame frames[MOST_FRAMES];

    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        uint64_t callee = (uint64_t)load_fixture(ways[i], "fixed_frame");

        routine = load_fixture(ways[i], "call_fixed");
        call_fixture();
        assert_in_range(walk_sample(0, SHORT_COPY, frames), 3, MOST_FRAMES);
        assert_int_equal(unwind__callee(&space, frames[1].ip), callee);
        assert_int_equal(unwind__callee(&space, frames[1].ip - 1), 0);
    }
}

static void a_trampoline_ends_the_walk_with_its_slot(G_GNUC_UNUSED void **state)
{
    const uint64_t trampoline = 0x7ffffffff000;
    struct unwind_frame frames[MOST_FRAMES];

    for (size_t depth = 0; depth < 2; depth++) {
        routine = load_fixture("", depth ? "call_computed" : "call_fixed");
        call_fixture();
        walk_sample(0, SHORT_COPY, frames);

        uint64_t slot = frames[depth].slot;

        memcpy(samples[0].bytes + (slot - samples[0].copy.sp), &trampoline, sizeof trampoline);
        samples[0].copy.trampoline = trampoline;
        samples[0].copy.size = slot - samples[0].copy.sp + sizeof trampoline;
        assert_int_equal(walk_sample(0, SHORT_COPY, frames), depth + 1);
        assert_int_equal(frames[depth].slot, slot);
    }
}

/* Such as the end of the stack or a mapped buffer, left where an alignment skips them. */
static void pointers_to_pages_are_no_trampolines(G_GNUC_UNUSED void **state)
{
    static const char *const callers[] = {"call_aligned", "call_computed"};
    const uint64_t trampoline = 0x7ffffffff000;
    struct stack_copy *copy = &samples[0].copy;
    struct unwind_frame frames[MOST_FRAMES];

    for (size_t i = 0; i < 2 * G_N_ELEMENTS(callers); i++) {
        routine = load_fixture("", callers[i / 2]);
        call_fixture();
        walk_sample(0, SHORT_COPY, frames);

        uint64_t slot = frames[0].slot, page = (copy->sp + copy->size) / PAGE * PAGE + PAGE;

        for (uint64_t at = 0; at < slot - copy->sp; at += sizeof page)
            memcpy(samples[0].bytes + at, &page, sizeof page);
        copy->trampoline = i % 2 ? trampoline : 0;
        assert_in_range(walk_sample(0, SHORT_COPY, frames), 4, MOST_FRAMES);
        assert_int_equal(frames[0].slot, slot);
        assert_int_equal(frames[3].ip, expected_return);
    }
}

static void damaged_stacks_keep_the_walk_in_order(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct unwind_frame frames[MOST_FRAMES];

    routine = load_fixture("-fno-omit-frame-pointer", "call_computed");
    for (int round = 0; round < 500; round++) {
        call_fixture();

        int words = (int)samples[0].copy.size / 8;

        for (int i = 0; i < round; i++)
            memmove(samples[0].bytes + 8 * g_rand_int_range(random, 0, words),
                    samples[0].bytes + 8 * g_rand_int_range(random, 0, words), 8);

        size_t count = walk_sample(0, g_rand_int_range(random, 0, 8 * words), frames);

        assert_in_range(count, 1, MOST_FRAMES);
        for (size_t i = 1; i < count; i++)
            assert_true(frames[i].slot == 0 || frames[i].slot > frames[i - 1].slot);
    }
}

static int set_up(void **state)
{
    for (int i = 0; i < LENGTH; i++)
        x[i] = y[i] = 1.0 / (i + 1);
    g_setenv("OPENBLAS_NUM_THREADS", "1", TRUE);
    /* The same kernels on every processor that can run them: these have the hardest frames. */
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");

    g_setenv("OPENBLAS_CORETYPE", has_avx2 ? "HASWELL" : "PRESCOTT", FALSE);
    mappings = g_array_new(FALSE, FALSE, sizeof(struct mapping));
    g_array_set_clear_func(mappings, clear_mapping);
    return enter_scratch(state);
}

static int tear_down(void **state)
{
    g_array_unref(mappings);
    return leave_scratch(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(walks_out_of_vector_kernels),
        cmocka_unit_test(walks_out_of_dgemm),
        cmocka_unit_test(walks_out_of_fftw),
        cmocka_unit_test(stale_return_addresses_do_not_mislead),
        cmocka_unit_test(names_the_callee_however_it_is_linked),
        cmocka_unit_test(a_trampoline_ends_the_walk_with_its_slot),
        cmocka_unit_test(pointers_to_pages_are_no_trampolines),
        cmocka_unit_test(damaged_stacks_keep_the_walk_in_order),
    };
    /* Room for a whole copy above every frame, and the same alignment in every run. */
    size_t size = LONG_COPY + (uint64_t)__builtin_frame_address(0) % PAGE;

    explicit_bzero(alloca(size), size);
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
