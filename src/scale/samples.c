#include "scale/samples.h"

static const char matrix[] = {
#include "scale/matrix.c.inc"
};

static const char heat2d[] = {
#include "scale/heat2d.c.inc"
};

static const char mandel[] = {
#include "scale/mandel.c.inc"
};

static const struct sample {
    const char *name, *source, *range;
} samples[] = {
    {"matrix", matrix, "600,1400,200"},
    {"heat2d", heat2d, "600,1800,300"},
    {"mandel", mandel, "600,1800,300"},
};

static const struct sample *find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
        if (g_str_equal(name, samples[i].name))
            return &samples[i];
    return NULL;
}

bool samples__has(const char *name)
{
    return find(name);
}

bool samples__unpack(struct design *design, GError **error)
{
    const struct sample *sample = find(design->program);
    g_autofree char *source = g_strdup_printf("%s/%s.c", design->folder, sample->name);
    g_autofree char *makefile = g_build_filename(design->folder, "Makefile", NULL);
    /* For a configuration of the user's, which is likely to call make. */
    g_autofree char *rules =
        g_strdup_printf("%s: %s.c\n\t$(CC) $(CFLAGS) -fopenmp -o $@ $<\nclean:\n\trm -f %s\n",
                        sample->name, sample->name, sample->name);

    design->cflags = g_strdup("-O3 -Wall -Wextra");
    design->build =
        g_strdup_printf("${CC:-cc} {0} -fopenmp -o %s %s.c", sample->name, sample->name);
    design->run = g_strdup("OMP_NUM_THREADS={0} N={1} ./{2}");
    return g_file_set_contents(source, sample->source, -1, error) &&
           g_file_set_contents(makefile, rules, -1, error) &&
           design__set(design, "range", sample->range, error);
}
