#include "routines.h"

#include "numerics.h"

#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ORDER 400
#define MATRIX_BYTES (sizeof(double) * ORDER * ORDER)

struct routine {
    const char *name;
    void (*call)(int order, double *matrix);
    long calls, long_calls;
    double long_seconds;
};

static double *guarded_matrix;
static void (*on_fault)(void);

/* With a stride of 0, a long product needs no long vector. */
static void call_ddot(int order, double *matrix)
{
    int length = order * order * (order / 10 + 1), stride = order == 1;

    ddot_(&length, matrix, &stride, matrix, &stride);
}

static void call_dgemm(int order, double *matrix)
{
    static double product[ORDER * ORDER];
    const double alpha = 1, beta = 0;

    dgemm_("T", "N", &order, &order, &order, &alpha, matrix, &order, matrix, &order, &beta, product,
           &order, 1, 1);
}

static void call_dsyev(int order, double *matrix)
{
    double values[ORDER], work[3 * ORDER];
    int work_size = 3 * ORDER, info;

    dsyev_("V", "U", &order, matrix, &order, values, work, &work_size, &info, 1, 1);
    if (info)
        errx(1, "dsyev_ returned %d", info);
}

static void call_dgeequ(int order, double *matrix)
{
    double rows[ORDER], columns[ORDER], row_ratio, column_ratio, largest;
    int info;

    dgeequ_(&order, &order, matrix, &order, rows, columns, &row_ratio, &column_ratio, &largest,
            &info);
}

static struct routine routines[] = {
    {.name = "ddot_", .call = call_ddot},
    {.name = "dgemm_", .call = call_dgemm},
    {.name = "dsyev_", .call = call_dsyev},
    {.name = "dgeequ_", .call = call_dgeequ},
    {0},
};

struct routine *routine__find(const char *name)
{
    for (struct routine *routine = routines; routine->name; routine++)
        if (!strcmp(routine->name, name))
            return routine;
    errx(2, "no routine %s", name);
}

void routine__call_tiny(struct routine *routine)
{
    double matrix = 1;

    routine->call(1, &matrix);
    routine->calls++;
}

static double *new_matrix(void)
{
    double *matrix =
        mmap(NULL, MATRIX_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    unsigned seed = 1;

    if (matrix == MAP_FAILED)
        err(1, "mmap");
    for (int i = 0; i < ORDER * ORDER; i++)
        matrix[i] = 1 + rand_r(&seed) % 1000;
    return matrix;
}

static void time_call(struct routine *routine, double *matrix)
{
    double start = now();

    routine->call(ORDER, matrix);
    routine->long_seconds += now() - start;
    routine->long_calls++;
    routine->calls++;
    munmap(matrix, MATRIX_BYTES);
}

void routine__call_long(struct routine *routine)
{
    time_call(routine, new_matrix());
}

static void handle_fault(int signal_number)
{
    (void)signal_number;
    on_fault();
    mprotect(guarded_matrix, MATRIX_BYTES, PROT_READ | PROT_WRITE);
}

/* The routine faults when it first reads its matrix, so it is in progress for as long as we like,
 * however fast the machine is. */
void routine__call_paused(struct routine *routine, void (*pause)(void))
{
    struct sigaction action = {.sa_handler = handle_fault, .sa_flags = SA_RESETHAND};

    on_fault = pause;
    guarded_matrix = new_matrix();
    if (sigaction(SIGSEGV, &action, NULL) || mprotect(guarded_matrix, MATRIX_BYTES, PROT_NONE))
        err(1, "cannot guard the matrix");
    time_call(routine, guarded_matrix);
}

/* In these libraries, the address of code is its offset in the file. Were it not, every routine
 * would look probed for ever, and the tests would fail. */
bool routine__is_probed(const struct routine *routine)
{
    const char *code = dlsym(RTLD_NEXT, routine->name);
    const ElfW(Sym) * symbol;
    Dl_info place;

    if (!code || !dladdr1(code, &place, (void **)&symbol, RTLD_DL_SYMENT))
        errx(1, "cannot find %s", routine->name);

    char original[symbol->st_size];
    int file = open(place.dli_fname, O_RDONLY);

    if (pread(file, original, sizeof(original), (off_t)symbol->st_value) < 0)
        err(1, "%s", place.dli_fname);
    close(file);
    return memcmp(code, original, sizeof(original)) != 0;
}

void routines__print(void)
{
    for (const struct routine *routine = routines; routine->name; routine++)
        printf("\"%s\": {\"calls\": %ld, \"long_calls\": %ld, \"long_s\": %.6f}, ", routine->name,
               routine->calls, routine->long_calls, routine->long_seconds);
}
