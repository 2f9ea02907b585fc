/* Reads the arguments that a recipe lists. */
#pragma once

#include "argument.h"

/* Set by the loader if the programs may wait for a page. */
const volatile bool may_sleep;

/* A constant such as "N" often lies in a page that nothing has touched yet. The routine is about
 * to, so bringing that page in early does it no harm. */
static __always_inline bool read_user(void *to, __u32 size, __u64 address)
{
    return !bpf_probe_read_user(to, size, (void *)address) ||
           (may_sleep && !bpf_copy_from_user(to, size, (void *)address));
}

/* A read costs far more than its bytes do, and a call's arguments tend to be neighbours, so this
 * keeps a window of them, within one page. The word's bytes past `size` are arbitrary. */
static __always_inline bool peek(struct sizing *sizing, __u64 address, __u64 size, __u64 *word)
{
    __u64 offset = address - sizing->window_start;

    if (offset > WINDOW_BYTES - size) {
        __u64 in_page = address % PAGE_SIZE;

        offset = in_page < WINDOW_BYTES / 2 ? in_page : WINDOW_BYTES / 2;
        if (in_page > PAGE_SIZE - WINDOW_BYTES / 2)
            offset = in_page - (PAGE_SIZE - WINDOW_BYTES);
        sizing->reads++;
        sizing->window_start = NO_WINDOW;
        if (offset > WINDOW_BYTES - size ||
            !read_user(sizing->window, WINDOW_BYTES, address - offset))
            return false;
        sizing->window_start = address - offset;
    }
    barrier_var(offset);
    *word = *(__u64 *)&sizing->window[offset % WINDOW_BYTES];
    return true;
}

static __always_inline __s64 low_integer(__u64 word, __u64 bytes)
{
    __u64 excess = (64 - 8 * bytes) % 64;

    return (__s64)(word << excess) >> excess;
}

static __always_inline bool read_field(struct thread_state *thread, const struct field *field)
{
    const struct call_arguments *arguments = &thread->arguments;
    struct sizing *sizing = &thread->sizing;
    __u64 index = field->argument, word, is_pointer = field->by_reference;

    if (index < REGISTER_ARGUMENTS) {
        __u64 is_pointee = arguments->pointees >> index & is_pointer;

        if ((arguments->lost >> index & 1) != is_pointee)
            return false;
        word = arguments->registers[index];
        is_pointer ^= is_pointee;
    } else if (arguments->lost >> REGISTER_ARGUMENTS ||
               !peek(sizing, arguments->slot + (1 + index - REGISTER_ARGUMENTS) * sizeof(word),
                     sizeof(word), &word)) {
        return false;
    }
    if (is_pointer && !peek(sizing, word, field->bytes, &word))
        return false;
    sizing->values[field->slot % SLOTS] = low_integer(word, field->bytes);
    return true;
}

/* Fills in the thread's `sizing.values`. Returns whether all could be read. */
static __always_inline bool read_fields(struct thread_state *thread, const struct recipe *recipe)
{
    struct sizing *sizing = &thread->sizing;

    __builtin_memset(sizing->values, 0, sizeof(sizing->values));
    sizing->values[SLOT_GROUPS] = 1;
    sizing->values[SLOT_BATCH] = recipe->action == RECIPE_PLAN;
    sizing->window_start = NO_WINDOW;
    sizing->reads = 0;
#pragma nounroll
    for (int i = 0; i < RECIPE_FIELDS && recipe->fields[i].bytes; i++)
        if (!read_field(thread, &recipe->fields[i]) || sizing->values[SLOT_GROUPS] != 1)
            return false;
    return true;
}

static __always_inline struct recipe *find_recipe(__u32 number)
{
    return bpf_map_lookup_elem(&recipes, &number);
}

/* 0 if it has none. */
static __always_inline __s64 companion_of(__u32 probe_id)
{
    const __s64 *companion = bpf_map_lookup_elem(&companions, &probe_id);

    return companion ? *companion : 0;
}
