/* The input is read as a configuration, and as the output of a compiler and of HPCC. */
#include "scale/config.h"
#include "scale/hpcc.h"
#include "scale/loops.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void make_commands(const struct config *config)
{
    struct design *design = design__new();

    design->program = g_strdup(config__program(config) ?: "solver");
    if (config__apply(config, design, NULL)) {
        g_autofree char *flags = design__flags(design, "-O1");

        g_assert(design->sizes->len <= DESIGN_MOST_POINTS && design->count >= 1);
        g_free(design->run ? design__run_command(design, 2, 10) : NULL);
        g_free(design->build ? design__build_command(design, flags) : NULL);
    }
    design__free(design);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(GError) error = NULL;
    struct config *config = config__parse("input", (const char *)data, size, &error);

    g_assert(!config != !error);
    if (config)
        make_commands(config);
    config__free(config);
    g_ptr_array_unref(loops__parse(text));
    hpcc__parse(text, &(struct hpcc){0});
    return 0;
}
