#include "capture/sizes.h"

#include "capture/walk.h"
#include "targets/recipe_text.h"

#include <bpf/bpf.h>
#include <math.h>
#include <string.h>

/* Many threads, each with sizes of its own, must not make a process's table grow for ever. */
#define MAX_SHAPES_OF_PROCESS 4096

_Static_assert(RECIPE_SIZES == SHAPE_SIZES, "a shape holds all sizes");

static const enum shape_kind kinds[] = {
    [SIZES_EXACT] = SHAPE_EXACT,     [SIZES_BUCKETED] = SHAPE_BUCKETED, [SIZES_QUERY] = SHAPE_QUERY,
    [SIZES_UNKNOWN] = SHAPE_UNKNOWN, [SIZES_OTHER] = SHAPE_OTHER,
};

uint32_t sizes__recipe(struct kernel *kernel, const struct signature *signature)
{
    uint32_t number = signature->number;

    if (!kernel->has_recipe[number])
        bpf_map_update_elem(kernel->maps.recipes, &number, &signature->recipe, BPF_ANY);
    kernel->has_recipe[number] = true;
    return number;
}

static const struct signature *signature_of(const struct target_routine *routine)
{
    for (unsigned i = 0; i < routine->plan->bodies->len; i++)
        if (g_array_index(routine->plan->bodies, struct body, i).signature)
            return g_array_index(routine->plan->bodies, struct body, i).signature;
    return NULL;
}

/* Fortran's routine, which takes the plan by reference, calls C's. */
static bool sees_all_destructions(const struct signature *signature)
{
    return signature && signature->recipe.action == RECIPE_DESTROY && signature->values;
}

/* 0 if it is no target. */
static uint32_t find_destroyer(const struct file *file, const struct recipe *planner)
{
    for (unsigned i = 0; i < file->routines->len; i++) {
        const struct target_routine *routine = file->routines->pdata[i];
        const struct signature *signature = signature_of(routine);

        if (sees_all_destructions(signature) && signature->recipe.precision == planner->precision)
            return routine->number;
    }
    return 0;
}

void sizes__publish(struct kernel *kernel, const struct target_routine *routine,
                    const struct body *body, uint32_t number, struct probe *probe)
{
    const struct signature *signature = body->signature;

    probe->arguments = body->arguments;
    if (!signature ||
        (!signature__has_sizes(signature) && signature->recipe.action != RECIPE_DESTROY))
        return;

    const struct recipe *recipe = &signature->recipe;

    probe->recipe = sizes__recipe(kernel, signature);
    if (recipe->action == RECIPE_GRID || recipe->action == RECIPE_PLAN) {
        int64_t companion = recipe->action == RECIPE_GRID ? body->grid_distance
                                                          : find_destroyer(routine->file, recipe);

        bpf_map_update_elem(kernel->maps.companions, &number, &companion, BPF_ANY);
    }
    if (recipe->action == RECIPE_DESTROY)
        probe->flags |= PROBE_ENDS_PLAN;
    if (sees_all_destructions(signature))
        kernel->control->destroyers[recipe->precision] = number;
}

/* What does not fit is left out whole. */
static void add_word(char *text, size_t size, const char *word)
{
    size_t length = strlen(text);

    if (length + 1 + strlen(word) < size)
        g_snprintf(text + length, size - length, "%s%s", length ? " " : "", word);
}

static void add_option(struct shape *shape, const char *format, ...) G_GNUC_PRINTF(2, 3);

static void add_option(struct shape *shape, const char *format, ...)
{
    char word[sizeof(shape->options)];
    va_list arguments;

    va_start(arguments, format);
    g_vsnprintf(word, sizeof(word), format, arguments);
    va_end(arguments);
    add_word(shape->options, sizeof(shape->options), word);
}

static void describe_transform(const struct call_shape *read, struct shape *shape)
{
    static const char *const transforms[] = {"c2c", "r2c", "c2r", "r2r"};
    static const char *const names[] = {"batch", "n batch", "n0 n1 batch", "n0 n1 n2 batch"};
    bool is_folded = read->rank >= G_N_ELEMENTS(names);
    unsigned lengths = is_folded ? 1 : read->rank;

    g_strlcpy(shape->names, names[lengths], sizeof(shape->names));
    for (unsigned i = 0; i < lengths; i++)
        shape->sizes[i] = read->sizes[i];
    shape->sizes[lengths] = read->sizes[SLOT_BATCH];
    add_option(shape, "%s", transforms[read->transform % G_N_ELEMENTS(transforms)]);
    if (is_folded)
        add_option(shape, "rank=%u", read->rank);
}

static void describe_call(const struct signature *signature, const struct call_shape *read,
                          struct shape *shape)
{
    for (unsigned i = 0; i < RECIPE_SIZES && signature->sizes[i]; i++) {
        add_word(shape->names, sizeof(shape->names), signature->sizes[i]);
        shape->sizes[i] = read->sizes[i];
    }
    for (unsigned i = 0; i < RECIPE_OPTIONS && signature->options[i]; i++) {
        char letter = recipe_text__letter(read->options >> 8 * i);

        /* Columns are Fortran's layout, and go without saying. */
        if (strcmp(signature->options[i], "layout") != 0 || letter != 'C')
            add_option(shape, "%s=%c", signature->options[i], letter);
    }
    if (read->grid_rows)
        add_option(shape, "grid=%ux%u", read->grid_rows, read->grid_columns);
}

static double flops_of(struct operations work, const struct signature *signature)
{
    return (double)((ldexpl(work.high, 64) + work.low) * signature->unit / signature->parts);
}

uint64_t sizes__shapeless_calls(const struct target_routine *routine, const struct row *row)
{
    const struct signature *signature = signature_of(routine);

    return signature && !signature__has_sizes(signature) ? row->calls : row->recursive_calls;
}

void sizes__take(const struct harvest *harvest, const struct target_routine *routine,
                 const struct shape_entry *entry, struct tally *tally)
{
    const struct signature *signature = signature_of(routine);
    const struct call_shape *read = &entry->shape;
    struct shape shape;
    unsigned known;

    if (!signature || !entry->sums.calls)
        return;
    memset(&shape, 0, sizeof(shape));
    shape.routine = routine__index(routine, harvest->collector->profile);
    shape.kind = kinds[read->kind];
    shape.calls = entry->sums.calls;
    shape.timed_calls = entry->sums.timed_calls;
    shape.total_ns = entry->sums.ns;
    if (read->has_work) {
        /* Nobody knows how much of its work a call has done that did not return. */
        bool needs_return = read->setting & SETTING_TIMED && (entry->work.low || entry->work.high);

        shape.timed_flops = flops_of(entry->timed_work, signature);
        shape.flops = needs_return ? shape.timed_flops : flops_of(entry->work, signature);
        tally->sized_calls += needs_return ? shape.timed_calls : shape.calls;
        tally->flops += shape.flops;
        tally->outer_flops += read->setting & SETTING_INNER ? 0 : shape.flops;
        tally->timed_flops += shape.timed_flops;
        tally->flops_ns += shape.kind == SHAPE_QUERY ? 0 : shape.total_ns;
    }

    process__details(harvest->record, DETAIL_SHAPE, &known);
    if (shape.kind == SHAPE_EXACT || shape.kind == SHAPE_BUCKETED) {
        if (known >= MAX_SHAPES_OF_PROCESS)
            shape.kind = SHAPE_OTHER;
        else if (strcmp(routine->plan->group, "FFTW") == 0)
            describe_transform(read, &shape);
        else
            describe_call(signature, read, &shape);
    }
    process__add_detail(harvest->record, DETAIL_SHAPE, &shape);
}

struct sweep {
    const struct kernel *kernel;
    struct process_image asked; /* about last */
    bool lives;
};

static void sweep_plan(void *context, const void *key, const void *plan)
{
    struct sweep *sweep = context;
    const struct process_image *image = &((const struct plan_key *)key)->image;
    struct process_state process;

    (void)plan;
    if (memcmp(&sweep->asked, image, sizeof(*image)) != 0) {
        sweep->asked = *image;
        sweep->lives = !bpf_map_lookup_elem(sweep->kernel->maps.processes, &image->pid, &process) &&
                       process.execs == image->execs;
    }
    if (!sweep->lives)
        bpf_map_delete_elem(sweep->kernel->maps.plans, key);
}

void sizes__sweep_plans(struct kernel *kernel)
{
    walk__map(kernel->maps.plans, sizeof(struct plan_key), sizeof(struct plan), sweep_plan,
              &(struct sweep){.kernel = kernel});
}
