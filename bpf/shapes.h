/* Counts calls by their sizes and options. The row sums up those of the latest shape, so a loop
 * needs no more, and the work of one call is found only when the shape changes. */
#pragma once

#include "call_sites.h"
#include "fftw.h"
#include "grid.h"

/* How many entries a row may have before it gets no more exact ones, and no more buckets. */
#define MANY_EXACT_SHAPES 64
#define FEW_EXACT_SHAPES 8
#define MAX_SHAPES 192

/* Each word is mixed on its own, so that the processor can work on all at once. */
static __always_inline __u64 hash_shape(const struct call_shape *shape)
{
    __u64 hash = 0;

    for (__u64 i = 0; i < sizeof(*shape) / sizeof(hash); i++) {
        __u64 word =
            (((const __u64 *)shape)[i] + (i + 1) * 0x2545f4914f6cdd1d) * 0x9e3779b97f4a7c15;

        word = (word ^ word >> 32) * 0xd6e8feb86659fd93;
        hash += word ^ word >> 32;
    }
    return hash;
}

/* Sets the thread's work from its shape, by the recipe's formula. */
__noinline int evaluate_formula(__u32 recipe_number)
{
    struct thread_state *thread = find_thread();
    const struct recipe *recipe = find_recipe(recipe_number);

    if (!thread || !recipe)
        return 0;

    struct call_shape *shape = &thread->sizing.shape;

    if (!operations__of_shape(recipe, shape, (__u64 *)thread->sizing.values,
                              &thread->sizing.work)) {
        shape->has_work = false;
        return 0;
    }

    struct operations sum = thread->sizing.work;

    if (shape->is_illegal || (__s64)sum.high < 0)
        sum = (struct operations){0};
    if (shape->grid_rows)
        sum = operations__over(operations__times(sum, GRID_PARTS),
                               (__u32)shape->grid_rows * shape->grid_columns);
    thread->sizing.work = sum;
    return 0;
}

static __always_inline void flush_shape(struct row *row, __u64 row_key)
{
    struct row_part key = {row_key, row->shape_entry};
    struct shape_entry *entry = bpf_map_lookup_elem(&shapes, &key);

    if (entry) {
        entry->flushed = ++row->flushes;
        shape_entry__add(entry, &row->shape_sums);
    }
    row->shape_sums = (struct call_sums){0};
}

static __always_inline struct shape_entry *get_shape(struct thread_state *thread, struct row *row,
                                                     __u64 row_key, bool may_add)
{
    struct row_part key = {row_key, hash_shape(&thread->sizing.shape)};
    struct shape_entry *entry = bpf_map_lookup_elem(&shapes, &key);

    row->shape_entry = key.part;
    if (entry || !may_add || bpf_map_update_elem(&shapes, &key, &blank_shape, BPF_NOEXIST))
        return entry;
    entry = bpf_map_lookup_elem(&shapes, &key);
    if (!entry)
        return NULL;
    __sync_fetch_and_add(&control.shapes.used, 1);
    row->shapes++;
    entry->shape = thread->sizing.shape;
    entry->previous = thread->summary.last_shape;
    thread->summary.last_shape = key;
    return entry;
}

static __always_inline void make_bucket(struct call_shape *shape)
{
    for (int i = 0; i < RECIPE_SIZES; i++)
        shape->sizes[i] &= 1ULL << highest_bit(shape->sizes[i]);
    shape->kind = SIZES_BUCKETED;
}

static __always_inline void drop_sizes(struct call_shape *shape, enum sizes_kind kind)
{
    *shape =
        (struct call_shape){.kind = kind, .has_work = shape->has_work, .setting = shape->setting};
}

/* Makes the thread's shape the row's latest. As the map fills up, its last part is left to entries
 * without sizes, of which a row needs few and which keep its flops whole. */
__noinline int turn_to_shape(__u32 routine)
{
    struct thread_state *thread = find_thread();
    struct row *row = thread ? find_row(thread, routine) : NULL;

    if (!row)
        return 0;

    struct call_shape *shape = &thread->sizing.shape;
    __u64 row_key = ROW_KEY(thread->summary.id, routine);
    __u64 eighths = control.shapes.used * 8 / control.shapes.size;
    struct shape_entry *entry = NULL;

    flush_shape(row, row_key);
    if (shape->kind == SIZES_EXACT) {
        __u32 most = eighths < 2 ? MANY_EXACT_SHAPES : eighths < 4 ? FEW_EXACT_SHAPES : 0;

        entry = get_shape(thread, row, row_key, row->shapes < most);
        if (!entry) {
            make_bucket(shape);
            entry = get_shape(thread, row, row_key, row->shapes < MAX_SHAPES && eighths < 5);
        }
        if (!entry)
            drop_sizes(shape, SIZES_OTHER);
    }
    if (!entry)
        entry = get_shape(thread, row, row_key, true);
    if (entry)
        entry->each = thread->sizing.work;
    else
        row->shape = 0; /* so that the next call tries again */
    row->shape_has_work =
        entry && shape->has_work && (thread->sizing.work.low | thread->sizing.work.high);
    add_cost(thread, row, control.costs.change_ns);
    return 0;
}

/* A negative size is an error, or for a vector the same as 0. */
static __always_inline void shape_from_values(struct sizing *sizing, const struct recipe *recipe)
{
    struct call_shape *shape = &sizing->shape;
    const __s64 *values = sizing->values;
    __u64 all = 0, signs = 0, options = 0;

    if ((values[SLOT_QUERIES] | values[SLOT_QUERIES + 1] | values[SLOT_QUERIES + 2]) < 0) {
        shape->kind = SIZES_QUERY;
        shape->has_work = true;
        return;
    }
    for (int i = 0; i < RECIPE_SIZES; i++) {
        __u64 sign = values[SLOT_SIZES + i] >> 63;

        barrier_var(sign);
        all |= shape->sizes[i] = values[SLOT_SIZES + i] & ~sign;
        signs |= sign;
    }
    for (int i = 0; i < RECIPE_OPTIONS; i++)
        options |= (values[SLOT_OPTIONS + i] & 0xff) << 8 * i;
    shape->options = options & recipe->option_mask;
    shape->is_illegal = signs & 1;
    if (all >= LARGEST_SIZE) {
        drop_sizes(shape, SIZES_UNKNOWN);
        return;
    }
    shape->kind = SIZES_EXACT;
    shape->has_work = true;
}

/* Sets the thread's shape. Returns whether its work is left to the recipe's formula. */
static __always_inline bool read_shape(struct thread_state *thread, const struct recipe *recipe,
                                       __u32 recipe_number, __u32 probe_id)
{
    struct sizing *sizing = &thread->sizing;

    sizing->shape = (struct call_shape){.kind = SIZES_UNKNOWN};
    sizing->work = (struct operations){0};
    if (!read_fields(thread, recipe) || recipe->action == RECIPE_OPAQUE)
        return false;
    if (recipe->action == RECIPE_EXECUTE) {
        shape_execution(thread);
        return false;
    }
    if (recipe->action == RECIPE_PLAN) {
        shape_plan(recipe_number);
        start_plan(thread, recipe, probe_id);
        frame_at(thread, thread->depth - 1)->flags |= FRAME_PLANNER;
        return false;
    }
    shape_from_values(sizing, recipe);
    if (sizing->shape.kind != SIZES_EXACT)
        return false;
    if (recipe->action == RECIPE_GRID)
        sizing->shape.has_work = find_grid(probe_id);
    return sizing->shape.has_work;
}

/* Without branches, which would multiply the paths that the verifier has to follow. */
static __always_inline __u8 setting_of(const struct frame *frame)
{
    __u64 timing = 0 - (__u64)(frame->flags & FRAME_TIMED);

    barrier_var(timing);
    return (frame->flags & FRAME_IN_WORK) / FRAME_IN_WORK * SETTING_INNER |
           (timing >> 63) * SETTING_TIMED;
}

/* Counts the top call under the sizes that the probe being hit can read. */
__noinline int count_shape(__u32 probe_id, __u32 recipe_number)
{
    struct thread_state *thread = find_thread();
    const struct recipe *recipe = find_recipe(recipe_number);
    struct frame *top = thread ? top_frame(thread) : NULL;
    struct row *row = top ? find_row(thread, top->routine) : NULL;

    if (!row || !recipe)
        return 0;
    if (recipe->action == RECIPE_DEFER) {
        top->flags |= FRAME_AWAITS_SIZES;
        return 0;
    }
    top->flags &= ~FRAME_AWAITS_SIZES;

    /* Like its time, the work of a recursive call is part of the outermost one's. */
    if (top->flags & (FRAME_RECURSIVE | FRAME_IN_SAME_SHAPE)) {
        row->recursive_calls += row->shape_has_work;
        return 0;
    }

    bool has_formula = read_shape(thread, recipe, recipe_number, probe_id);
    thread->sizing.shape.setting = setting_of(top);

    __u64 hash = hash_shape(&thread->sizing.shape);
    if (hash != row->shape) {
        row->shape = hash;
        if (has_formula)
            evaluate_formula(recipe_number);
        turn_to_shape(top->routine);
    }
    row->shape_sums.calls++;
    top->flags |= FRAME_SHAPED | row->shape_has_work * FRAME_IN_WORK;
    add_cost(thread, row, (1 + thread->sizing.reads) * control.costs.read_ns);
    return 0;
}
