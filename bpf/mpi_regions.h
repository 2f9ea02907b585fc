/* Regions between MPI_Pcontrol(1, name) and MPI_Pcontrol(-1, name). Each thread has its own stack
 * of them, and while that is empty it is in the main thread's region. */
#pragma once

#include "fields.h"
#include "mpi_tables.h"

/* The bits of mpi_process.lost_region. */
#define LOST_ROOM 1
#define LOST_OTHERWISE 2

struct mm_struct___image {
    unsigned long start_code, end_data;
} __attribute__((preserve_access_index));

/* Whether the address is in the executable's own text, constants or initialised data. */
__noinline int mpi_is_in_program(__u64 address)
{
    struct task_struct *task = current_task();
    struct mm_struct___image *mm = (void *)BPF_CORE_READ(task, mm);

    return address >= BPF_CORE_READ(mm, start_code) && address < BPF_CORE_READ(mm, end_data);
}

/* MPI itself never reads the name, so its pages may not be in memory yet. But the address may be
 * anything, and to wait for a page elsewhere, such as one under userfaultfd, can take for ever. */
static __always_inline bool read_name(char *name, __u64 address)
{
    for (int i = 0; i < 2; i++) {
        __u64 end = address + i * (REGION_NAME_SIZE - 1);

        if (bpf_probe_read_user_str(name, REGION_NAME_SIZE, (void *)address) > 0)
            return true;
        if (!may_sleep || !mpi_is_in_program(end) || !read_user(name, 1, end))
            return false;
    }
    return bpf_probe_read_user_str(name, REGION_NAME_SIZE, (void *)address) > 0;
}

/* Reads the name into the scratch space. 0 if the argument is no text: the standard's
 * MPI_Pcontrol(1) has none, and leaves anything in its register. */
static __always_inline __u64 read_region(struct mpi_caller *caller, struct mpi_process *process,
                                         __u64 address, __u32 epoch, bool opens)
{
    struct mpi_region_sums *fresh = &caller->scratch.region;
    __u64 hash = epoch;

    __builtin_memset(fresh, 0, sizeof(*fresh));
    fresh->epoch = epoch;
    if (!read_name(fresh->name, address)) {
        if (!opens && address >= PAGE_SIZE)
            process->lost_region |= LOST_OTHERWISE;
        return 0;
    }
    if ((__u8)fresh->name[0] < ' ')
        return 0;
#pragma unroll
    for (__u32 i = 0; i < sizeof(fresh->name) / sizeof(__u64); i++) {
        hash = (hash ^ ((__u64 *)fresh->name)[i]) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return hash | 1ULL << 63;
}

/* The place of the region's innermost entry in the thread's stack; negative if it has none. */
__noinline int mpi_find_region(__u64 serial, __u64 region)
{
    struct mpi_caller *caller = find_caller(serial);

    for (int i = REGION_DEPTH - 1; caller && i >= 0; i--)
        if ((__u32)i < caller->region_count && caller->regions[i] == region)
            return i;
    return -1;
}

__noinline int mpi_remove_region(__u64 serial, __u32 place)
{
    struct mpi_caller *caller = find_caller(serial);

    if (!caller)
        return 0;
    for (__u32 i = 0; i < REGION_DEPTH - 1; i++)
        if (i >= place)
            caller->regions[i] = caller->regions[i + 1];
    caller->region_count--;
    return 0;
}

static __always_inline __u64 own_region(const struct mpi_caller *caller)
{
    __u64 top = caller->region_count - 1;

    barrier_var(top);
    return caller->region_count ? caller->regions[top & (REGION_DEPTH - 1)] : REGION_NONE;
}

static __always_inline __u64 current_region(const struct mpi_caller *caller,
                                            const struct mpi_process *process)
{
    __u32 epoch = mpi_epochs[MEMORY_REGIONS];

    if (!process->has_regions)
        return REGION_NONE;
    if (caller->region_epoch == epoch && caller->region_count)
        return own_region(caller);
    if (process->region_epoch == epoch && process->region)
        return process->region;
    return process->first_region_epoch == epoch ? REGION_NONE : REGION_UNKNOWN;
}

/* Once the table was full no region is added: it might be the lost one, with a part of its time. */
static __always_inline bool open_region(struct mpi_caller *caller, __u64 serial, bool was_full,
                                        const struct mpi_region_key *key)
{
    __u64 count = caller->region_count;

    if (!was_full)
        bpf_map_update_elem(&mpi_regions, key, &caller->scratch.region, BPF_NOEXIST);

    struct mpi_region_sums *sums = bpf_map_lookup_elem(&mpi_regions, key);
    if (count >= REGION_DEPTH)
        return false;
    if (sums) {
        __sync_fetch_and_add(&sums->entries, 1);
        if (mpi_find_region(serial, key->region) < 0) {
            __sync_fetch_and_add(&sums->open, 1);
            __sync_fetch_and_add(&sums->wall_ns, -bpf_ktime_get_ns());
        }
    }
    barrier_var(count);
    caller->regions[count & (REGION_DEPTH - 1)] = key->region;
    caller->region_count++;
    return sums;
}

static __always_inline bool close_region(__u64 serial, const struct mpi_region_key *key)
{
    struct mpi_region_sums *sums = bpf_map_lookup_elem(&mpi_regions, key);
    int place = mpi_find_region(serial, key->region);

    if (sums)
        sums->was_closed = true;
    if (place < 0)
        return false;
    mpi_remove_region(serial, place);
    if (sums && sums->open && mpi_find_region(serial, key->region) < 0) {
        __sync_fetch_and_add(&sums->open, -1);
        __sync_fetch_and_add(&sums->wall_ns, bpf_ktime_get_ns());
    }
    return true;
}

__noinline int mpi_pcontrol(__u64 serial)
{
    struct mpi_caller *caller = find_caller(serial);
    struct mpi_process *process = caller ? find_mpi_process(caller->pid) : NULL;
    struct thread_state *thread = process ? find_thread() : NULL;
    __u32 epoch = mpi_epochs[MEMORY_REGIONS];
    __u64 level, name;

    if (!thread || epoch & 1 || !read_argument(thread, 0, &level) ||
        ((int)level != 1 && (int)level != -1) || !read_argument(thread, 1, &name))
        return 0;

    bool opens = (int)level == 1;
    struct mpi_region_key key = {caller->pid, read_region(caller, process, name, epoch, opens)};
    if (!key.region)
        return 0;
    if (!process->has_regions)
        process->first_region_epoch = epoch;
    process->has_regions = true;
    if (caller->region_epoch != epoch)
        caller->region_count = 0;
    caller->region_epoch = epoch;
    if (opens && !open_region(caller, serial, process->lost_region & LOST_ROOM, &key))
        process->lost_region |= caller->region_count < REGION_DEPTH ? LOST_ROOM : LOST_OTHERWISE;
    if (!opens && !close_region(serial, &key))
        process->missed_region = true;
    if (thread->summary.id.tid == caller->pid) {
        process->region = own_region(caller);
        process->region_epoch = epoch;
    }
    return 0;
}
