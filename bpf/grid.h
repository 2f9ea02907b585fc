/* The BLACS grid of a PBLAS or ScaLAPACK call, whose processes share its work. A descriptor's
 * second integer is an index into BI_MyContxts, whose entries start with the scopes of a row, a
 * column and all. A scope is an MPI_Comm and five integers, the last two its size and our place in
 * it. */
#pragma once

#include "fields.h"

#define SCOPES 3
#define WIDE_SCOPE_INTEGERS 8   /* where an MPI_Comm is a pointer; one is padding */
#define NARROW_SCOPE_INTEGERS 6 /* where it is an integer */
#define LARGEST_GRID_SIDE 0xffff

/* Only the right layout adds up. */
static __always_inline bool take_grid(struct call_shape *shape, const __u32 *scopes, int stride,
                                      int size_at)
{
    const __u32 *row = scopes + size_at, *column = row + stride, *all = column + stride;

    if (row[0] > LARGEST_GRID_SIDE || column[0] > LARGEST_GRID_SIDE || row[1] >= row[0] ||
        column[1] >= column[0] || all[0] != row[0] * column[0] || all[1] >= all[0])
        return false;
    shape->grid_columns = row[0];
    shape->grid_rows = column[0];
    return true;
}

/* Sets the grid in the thread's shape, if it can be found. */
__noinline int find_grid(__u32 probe_id)
{
    struct thread_state *thread = find_thread();
    __s64 distance = companion_of(probe_id);
    __u64 contexts, context;
    __s32 index;

    if (!thread || !distance)
        return false;

    struct sizing *sizing = &thread->sizing;
    __u32 *scopes = (__u32 *)sizing->window;

    sizing->reads += 4;
    if (!read_user(&index, sizeof(index), sizing->values[SLOT_OBJECT] + sizeof(index)) ||
        index < 0 || !(contexts = read_word(thread->last_entry_ip + distance)) ||
        !(context = read_word(contexts + index * sizeof(context))) ||
        bpf_probe_read_user(scopes, SCOPES * WIDE_SCOPE_INTEGERS * sizeof(*scopes),
                            (void *)context))
        return false;
    return take_grid(&sizing->shape, scopes, WIDE_SCOPE_INTEGERS, WIDE_SCOPE_INTEGERS - 3) ||
           take_grid(&sizing->shape, scopes, NARROW_SCOPE_INTEGERS, NARROW_SCOPE_INTEGERS - 2);
}
