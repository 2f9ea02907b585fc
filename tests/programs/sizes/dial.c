/* dial STEP...
 *
 * Calls any routine with any arguments. A step is lib=FILE, wide (integers have 64 bits from now
 * on), write=FILE, await=FILE, or "[COUNT*]ROUTINE ARGUMENT...", with these arguments:
 *
 *   5  -1  [4,8]  a pointer to integers       =5     an integer
 *   N             a pointer to that letter    =N     the letter
 *   cold:N        the same, in a page that this process has not touched
 *   i  =i         the number of the call, from 1
 *   1.0           a pointer to a real or complex number
 *   x             a pointer to zeros          c      a pointer to an integer that lasts
 *   p  &p         a plan, or a pointer to it  >p     takes the routine's result as the plan
 *
 * Real numbers by value are all 1 and are not listed. */
#include "../core/support.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdint.h>
#include <sys/mman.h>

#define ARGUMENTS 24
#define INTEGERS 16
#define ZEROS (1 << 16)

#define SIX(first)                                                                                 \
    a[first], a[(first) + 1], a[(first) + 2], a[(first) + 3], a[(first) + 4], a[(first) + 5]
#define SIX_WORDS intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t

typedef intptr_t routine(SIX_WORDS, SIX_WORDS, SIX_WORDS, SIX_WORDS, double, double, double,
                         double);

union storage {
    int32_t narrow[INTEGERS];
    int64_t wide[INTEGERS];
    double real[2];
    double zeros[ZEROS];
};

static bool is_wide;
static intptr_t plan;
static int64_t lasting;

static intptr_t integers(const char *text, long number, union storage *storage)
{
    char *rest = (char *)text + (*text == '[');

    /* What follows a narrow integer must not pass for its upper half. */
    memset(storage->wide, 0x55, sizeof(storage->wide));
    for (int i = 0; i < INTEGERS; i++, rest++) {
        long value = *text == 'i' ? number : strtol(rest, &rest, 10);

        if (is_wide)
            storage->wide[i] = value;
        else
            storage->narrow[i] = (int32_t)value;
        if (*rest != ',')
            break;
    }
    return (intptr_t)storage;
}

static intptr_t untouched(const char *text)
{
    int fd = memfd_create("letter", 0);

    require(fd >= 0 && write(fd, text, 1) == 1, "cannot make a page");

    void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    return (intptr_t)page;
}

static intptr_t by_value(const char *text, long number)
{
    if (*text == 'i')
        return number;
    return isupper(*text) ? *text : strtol(text, NULL, 10);
}

static intptr_t argument(const char *word, long number, union storage *storage)
{
    if (*word == '=')
        return by_value(word + 1, number);
    if (strncmp(word, "cold:", strlen("cold:")) == 0)
        return untouched(word + strlen("cold:"));
    if (*word == 'p' || *word == '&')
        return *word == 'p' ? plan : (intptr_t)&plan;
    if (*word == 'c')
        return (intptr_t)&lasting;
    if (*word == 'x')
        return (intptr_t)memset(storage, 0, sizeof(*storage));
    if (strchr(word, '.')) {
        storage->real[0] = strtod(word, NULL);
        storage->real[1] = 0;
        return (intptr_t)storage;
    }
    return isalpha(*word) && *word != 'i' ? (intptr_t)word : integers(word, number, storage);
}

static void call(const char *step, long number)
{
    static union storage storage[ARGUMENTS];
    char *words = strdup(step), *rest = words, *name = strsep(&rest, " ");
    routine *function = (routine *)dlsym(RTLD_DEFAULT, name);
    bool makes_plan = false;
    intptr_t a[ARGUMENTS];

    require(function, name);
    /* The rest are the lengths of Fortran's strings. */
    for (int i = 0; i < ARGUMENTS; i++) {
        const char *word = strsep(&rest, " ");

        makes_plan |= word && *word == '>';
        a[i] = word && *word != '>' ? argument(word, number, &storage[i]) : 1;
    }

    intptr_t result = function(SIX(0), SIX(6), SIX(12), SIX(18), 1, 1, 1, 1);
    if (makes_plan) {
        printf("%lx\n", (unsigned long)result);
        plan = result;
    }
    free(words);
}

static void take(const char *step)
{
    const char *value = strchrnul(step, '=') + 1;
    char *rest;
    long count = strtol(step, &rest, 10);

    if (strcmp(step, "wide") == 0) {
        is_wide = true;
    } else if (strncmp(step, "lib=", strlen("lib=")) == 0) {
        require(dlopen(value, RTLD_NOW | RTLD_GLOBAL), value);
    } else if (strncmp(step, "write=", strlen("write=")) == 0) {
        write_pid(value);
    } else if (strncmp(step, "await=", strlen("await=")) == 0) {
        await(value);
    } else {
        for (long i = 1; i <= (*rest == '*' ? count : 1); i++)
            call(rest + (*rest == '*'), i);
    }
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        take(argv[i]);
    return 0;
}
