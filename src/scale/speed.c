#include "scale/speed.h"

#include "base/clock.h"

#include <math.h>
#include <stdbool.h>

#define ROUNDS 5
#define ARITHMETIC_STEPS 10000000L
#define CHAINS 12 /* enough to hide the latency, and few enough for 16 registers */
#define LEAST_TRIAD_BYTES (256ULL << 20)
#define TRIAD_BYTES_PER_CORE (32ULL << 20)

/* One thread's share of a round. */
struct share {
    double *a, *b, *c;
    size_t length;
    double work; /* flops or bytes */
    double sink; /* keeps the compiler from dropping the work */
};

#define DEFINE_ARITHMETIC(name, bytes, attributes)                                                 \
    static __attribute__((attributes)) void *name(void *pointer)                                   \
    {                                                                                              \
        typedef double vector __attribute__((vector_size(bytes)));                                 \
        struct share *share = pointer;                                                             \
        vector chains[CHAINS];                                                                     \
                                                                                                   \
        for (int i = 0; i < CHAINS; i++)                                                           \
            chains[i] = (vector){share->sink} + i;                                                 \
        for (long step = 0; step < ARITHMETIC_STEPS; step++) {                                     \
            _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++)                              \
            {                                                                                      \
                chains[i] = chains[i] * 0.999 + 0.5;                                               \
            }                                                                                      \
        }                                                                                          \
        for (int i = 0; i < CHAINS; i++)                                                           \
            for (size_t lane = 0; lane < (bytes) / sizeof(double); lane++)                         \
                share->sink += chains[i][lane];                                                    \
        share->work = 2.0 * ARITHMETIC_STEPS * CHAINS * (bytes) / sizeof(double);                  \
        return NULL;                                                                               \
    }

DEFINE_ARITHMETIC(compute_plain, 16, )

#ifdef __x86_64__
DEFINE_ARITHMETIC(compute_fma, 32, target("avx,fma"))
DEFINE_ARITHMETIC(compute_avx512, 64, target("avx512f"))
#endif

static GThreadFunc widest_arithmetic(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        return compute_avx512;
    if (__builtin_cpu_supports("fma"))
        return compute_fma;
#endif
    return compute_plain;
}

static void *run_triad(void *pointer)
{
    struct share *share = pointer;

    for (size_t i = 0; i < share->length; i++)
        share->a[i] = share->b[i] + 3 * share->c[i];
    return NULL;
}

/* A round of its own, since the first touch of each page is slow. */
static void *fill_arrays(void *pointer)
{
    struct share *share = pointer;

    for (size_t i = 0; i < share->length; i++)
        share->a[i] = share->b[i] = share->c[i] = 1;
    return NULL;
}

/* Work per second in the fastest round; NAN if the threads cannot be had. */
static double best_rate(GThreadFunc function, struct share *shares, unsigned count, int rounds)
{
    g_autofree GThread **threads = g_new(GThread *, count);
    double best = NAN;

    for (int round = 0; round < rounds; round++) {
        uint64_t start_ns = clock__now();
        double work = 0;

        for (unsigned i = 0; i < count; i++)
            threads[i] = g_thread_try_new("baseline", function, &shares[i], NULL);
        for (unsigned i = 0; i < count; i++) {
            if (threads[i])
                g_thread_join(threads[i]);
            work += threads[i] ? shares[i].work : NAN;
        }
        best = fmax(best, work * SECOND / (clock__now() - start_ns));
    }
    return best;
}

static uint64_t triad_bytes(const struct machine *machine)
{
    uint64_t bytes = MAX(LEAST_TRIAD_BYTES, TRIAD_BYTES_PER_CORE * machine->cores);

    for (guint i = 0; i < machine->caches->len; i++)
        bytes = MAX(bytes, 8 * g_array_index(machine->caches, struct cache, i).bytes);
    return MIN(bytes, machine->memory_bytes / 8);
}

struct speed speed__measure(const struct machine *machine)
{
    unsigned count = machine->cores;
    size_t length = triad_bytes(machine) / count / (3 * sizeof(double));
    g_autofree struct share *shares = g_new0(struct share, count);
    g_autofree double *memory = g_try_new(double, 3 * length * count);
    struct speed speed = {best_rate(widest_arithmetic(), shares, count, ROUNDS) / 1e9, NAN};

    if (!memory)
        return speed;
    for (unsigned i = 0; i < count; i++) {
        double *own = memory + 3 * length * i;

        shares[i] = (struct share){
            own, own + length, own + 2 * length, length, 3.0 * length * sizeof(double), 0};
    }
    best_rate(fill_arrays, shares, count, 1);
    speed.bytes_per_s = best_rate(run_triad, shares, count, 2 * ROUNDS);
    return speed;
}
