/* An executor is told no size, so each plan's is kept from its planner's return until it is
 * destroyed. Addresses recur, so a plan is trusted only while no destruction can have been missed.
 */
#pragma once

#include "fields.h"
#include "operations.h"

#define MAX_PLAN_RANK 8
#define PLAN_LENGTHS 3 /* of the sizes in its shape */

/* 0 while that probe, of fftw_destroy_plan, is away, and never the same again after that. */
static __always_inline __u64 plan_era(__u32 destroyer)
{
    const struct probe *probe = bpf_map_lookup_elem(&probes, &destroyer);

    if (!probe || (probe->flags & (PROBE_ENDS_PLAN | PROBE_MUTED)) != PROBE_ENDS_PLAN)
        return 0;
    return 1 + probe->sheddings + ((control.stops + control.missed_destructions) << 32);
}

__noinline int learn_image(void)
{
    struct task_struct *task = current_task();
    struct thread_state *thread = find_thread();
    struct process_state *process = current_process();

    if (!thread || !process)
        return 0;
    thread->image.execs = process->execs;
    thread->image.start_ns = BPF_CORE_READ(task, group_leader, start_time);
    thread->image.pid = thread->summary.id.pid;
    return 0;
}

static __always_inline struct plan_key plan_key(struct thread_state *thread, __u64 address)
{
    if (!thread->image.pid)
        learn_image();
    return (struct plan_key){thread->image, address};
}

static __always_inline __u64 bounded_product(__u64 product, __u64 length)
{
    return length && product <= LARGEST_SIZE / length ? product * length : 0;
}

/* Puts the product of the lengths in an array, or 0 if it is not known, in that slot of the
 * thread's values. The first few lengths of a transform go to the slots of sizes. */
__noinline int read_lengths(__u32 recipe_number, __u64 array, __u64 rank, __u32 product_slot)
{
    struct thread_state *thread = find_thread();
    const struct recipe *recipe = find_recipe(recipe_number);

    if (!thread || !recipe)
        return 0;

    struct sizing *sizing = &thread->sizing;
    __s64 *product = &sizing->values[product_slot % SLOTS];

    *product = rank <= MAX_PLAN_RANK;
#pragma nounroll
    for (__u64 i = 0; i < MAX_PLAN_RANK && i < rank; i++) {
        __u64 word = 0;

        peek(sizing, array + i * recipe->length_stride, recipe->length_bytes, &word);
        word = low_integer(word, recipe->length_bytes);
        *product = bounded_product(*product, word);
        if (i < PLAN_LENGTHS && product_slot == SLOT_LENGTHS)
            sizing->values[SLOT_SIZES + i] = word;
    }
    return 0;
}

/* Makes the thread's shape and work those of the plan that its `values` describe. */
__noinline int shape_plan(__u32 recipe_number)
{
    struct thread_state *thread = find_thread();
    const struct recipe *recipe = find_recipe(recipe_number);

    if (!thread || !recipe)
        return 0;

    __s64 *values = thread->sizing.values;
    struct call_shape *shape = &thread->sizing.shape;
    __u64 rank = recipe->rank, points = 1;

    if (rank) {
        for (__u64 i = 0; i < PLAN_LENGTHS && i < rank; i++)
            points = bounded_product(points, values[SLOT_SIZES + i]);
    } else {
        rank = values[SLOT_RANK];
        read_lengths(recipe_number, values[SLOT_LENGTHS], rank, SLOT_LENGTHS);
        points = values[SLOT_LENGTHS];
    }
    if (values[SLOT_BATCH_RANK])
        read_lengths(recipe_number, values[SLOT_BATCH_LENGTHS], values[SLOT_BATCH_RANK],
                     SLOT_BATCH);
    if (!bounded_product(points, values[SLOT_BATCH]))
        return 0;

    __builtin_memcpy(shape->sizes, values, sizeof(shape->sizes));
    if (rank > PLAN_LENGTHS) {
        shape->sizes[0] = points;
        shape->sizes[1] = shape->sizes[2] = 0;
    }
    shape->transform = recipe->transform;
    shape->rank = rank;
    shape->kind = SIZES_EXACT;
    thread->sizing.work =
        operations__of_transforms(points, values[SLOT_BATCH], recipe->transform == TRANSFORM_C2C);
    return 0;
}

static __always_inline void start_plan(struct thread_state *thread, const struct recipe *recipe,
                                       __u32 probe_id)
{
    thread->planning.plan.shape = thread->sizing.shape;
    thread->planning.plan.work = thread->sizing.work;
    /* How many ranks share the work is not to be seen. */
    thread->planning.plan.shape.has_work =
        thread->sizing.shape.kind == SIZES_EXACT && !recipe->is_shared;
    thread->planning.result_place = thread->sizing.values[SLOT_OBJECT];
    thread->planning.plan.destroyer = recipe->is_shared
                                          ? control.destroyers[recipe->precision % FFTW_PRECISIONS]
                                          : companion_of(probe_id);
    /* Planning itself has no nominal flops. */
    thread->sizing.shape.has_work = true;
    thread->sizing.work = (struct operations){0};
}

/* The planner that start_plan saw has returned. */
__noinline int finish_plan(void)
{
    struct thread_state *thread = find_thread();

    if (!thread)
        return 0;

    __u64 place = thread->planning.result_place;
    struct plan_key key = plan_key(thread, place ? read_word(place) : thread->result);

    thread->planning.plan.era = plan_era(thread->planning.plan.destroyer);
    if (key.address && thread->planning.plan.era) {
        bpf_map_update_elem(&plans, &key, &thread->planning.plan, BPF_ANY);
        control.has_plans = true;
    }
    return 0;
}

static __always_inline void shape_execution(struct thread_state *thread)
{
    struct plan_key key = plan_key(thread, thread->sizing.values[SLOT_OBJECT]);
    const struct plan *plan = bpf_map_lookup_elem(&plans, &key);

    if (plan && plan->era == plan_era(plan->destroyer)) {
        thread->sizing.shape = plan->shape;
        thread->sizing.work = plan->work;
    }
}

/* For every entry of a routine that destroys a plan, recorded or not. */
__noinline int forget_plan(__u32 recipe_number)
{
    struct thread_state *thread = find_thread();
    const struct recipe *recipe = find_recipe(recipe_number);

    if (!thread || !recipe || !recipe->fields[0].bytes || !read_fields(thread, recipe)) {
        if (current_process())
            __sync_fetch_and_add(&control.missed_destructions, 1);
        return 0;
    }

    struct plan_key key = plan_key(thread, thread->sizing.values[SLOT_OBJECT]);
    bpf_map_delete_elem(&plans, &key);
    return 0;
}
