/* Datatypes, communicators and statuses, read out of the library's memory at each use. So it does
 * not matter whether an object was seen being made. */
#pragma once

#include "argument.h"
#include "mpi_tables.h"

#define ANY_TAG (-1)

#define MPICH_WORLD 0x44000000
#define MPICH_STATUS_SIZE 20

/* The top two bits of an MPICH handle. */
enum mpich_storage {
    MPICH_BUILTIN = 1,
    MPICH_DIRECT,
    MPICH_INDIRECT,
};

/* How MPICH's ch4 device maps a communicator's ranks to those of a world. Each but the last is
 * followed by a twin for the caller's own world. */
enum rank_map_mode {
    MAP_DIRECT = 0,
    MAP_OFFSET = 2,
    MAP_STRIDE = 4,
    MAP_BLOCKS = 6,
    MAP_TABLE = 8,
    MAP_WORLDS_TABLE = 10,
};

/* The start of such a map. An intercommunicator has that of its own group next. */
struct rank_map {
    __u32 mode, world, size;
    __s32 offset, stride, block;
};

#define RANK_MAP_TABLE 32
#define RANK_MAP_SIZE 40

struct mpi_status {
    __s64 bytes;
    __s32 source, tag;
    bool cancelled;
};

static __always_inline bool is_mpich(const struct mpi_process *process)
{
    return process->layout.abi == ABI_MPICH;
}

/* The constants of each ABI. */
#define ANY_SOURCE(process) (is_mpich(process) ? -2 : -1)
#define PROC_NULL(process) (is_mpich(process) ? -1 : -2)
#define ROOT(process) (is_mpich(process) ? -3 : -4)
#define IN_PLACE(process) (is_mpich(process) ? ~0ULL : 1)
#define HANDLE_SIZE(process) (is_mpich(process) ? 4 : 8)
#define STATUS_SIZE(process) (is_mpich(process) ? MPICH_STATUS_SIZE : 24)
/* MPI_STATUS_IGNORE is 0 in one and 1 in the other. */
#define IS_IGNORED(status) ((status) <= 1)

/* -1 if it cannot be read. */
static __always_inline __s64 read_signed(__u64 address)
{
    __s64 value;

    return bpf_probe_read_user(&value, sizeof(value), (void *)address) ? -1 : value;
}

static __always_inline __s32 read_int(__u64 address)
{
    __s32 value;

    return bpf_probe_read_user(&value, sizeof(value), (void *)address) ? -1 : value;
}

static __always_inline __u64 as_handle(const struct mpi_process *process, __u64 word)
{
    return is_mpich(process) ? (__u32)word : word;
}

static __always_inline __u64 read_handle(const struct mpi_process *process, __u64 array,
                                         __u64 index)
{
    return is_mpich(process) ? (__u32)read_int(array + 4 * index) : read_word(array + 8 * index);
}

/* Every object starts with its own handle, which proves the address. 0 if it does not. */
static __always_inline __u64 mpich_object(const struct mpich_pool *pool, __u32 handle)
{
    __u64 array = handle >> 30 == MPICH_BUILTIN ? pool->builtin : pool->direct;
    __u64 index = handle & 0x3ffffff;

    if (handle >> 30 == MPICH_INDIRECT) {
        array = read_word(read_word(pool->blocks) + 8 * (index >> 12));
        index &= 0xfff;
    }

    __u64 object = array + index * pool->stride;
    return (__u32)read_int(object) == handle ? object : 0;
}

/* Negative if it is not known. */
__noinline __s64 mpi_type_size(__u32 pid, __u64 handle)
{
    struct mpi_process *process = find_mpi_process(pid);

    if (!process)
        return BYTES_UNKNOWN;

    __u64 object = handle;
    if (is_mpich(process)) {
        if ((__u32)handle >> 30 == MPICH_BUILTIN)
            return handle >> 8 & 0xff;
        object = mpich_object(&process->layout.types, handle);
    }
    if (!process->layout.type_size || !object)
        return BYTES_UNKNOWN;
    return read_signed(object + process->layout.type_size);
}

static __always_inline __u64 comm_object(const struct mpi_process *process, __u64 handle)
{
    if (!process->layout.comm_rank)
        return 0;
    return is_mpich(process) ? mpich_object(&process->layout.comms, handle) : handle;
}

enum comm_fact {
    COMM_RANK,
    COMM_LOCAL_SIZE,
    COMM_PEERS, /* the size of the remote group, if it has one */
};

/* Negative if it is not known. */
__noinline int mpi_comm_fact(__u32 pid, __u64 handle, int fact)
{
    struct mpi_process *process = find_mpi_process(pid);
    __u64 comm = process ? comm_object(process, handle) : 0;

    if (!process || !comm)
        return -1;

    const struct mpi_layout *layout = &process->layout;
    if (fact == COMM_RANK)
        return read_int(comm + layout->comm_rank);

    __u64 field = comm + (fact == COMM_PEERS ? layout->comm_peers : layout->comm_local);
    return read_int(is_mpich(process) ? field : read_word(field) + layout->group_size);
}

/* Negative for a rank that is not in the map, or is of another world. */
static __always_inline __s32 mpich_map_rank(__u64 address, __u32 rank)
{
    struct rank_map map;

    if (bpf_probe_read_user(&map, sizeof(map), (void *)address) || rank >= map.size)
        return -1;
    if (map.mode == MAP_WORLDS_TABLE) {
        __s64 pair = read_signed(read_word(address + RANK_MAP_TABLE) + 8ULL * rank);

        return (__u32)pair ? -1 : pair >> 32;
    }
    if (map.world)
        return -1;
    switch (map.mode & ~1) {
    case MAP_DIRECT:
        return rank;
    case MAP_OFFSET:
        return map.offset + rank;
    case MAP_STRIDE:
        return map.offset + rank * map.stride;
    case MAP_BLOCKS:
        return map.offset + rank / (__u32)map.block * (map.stride - map.block) + rank;
    case MAP_TABLE:
        return read_int(read_word(address + RANK_MAP_TABLE) + 4ULL * rank);
    default:
        return -1;
    }
}

/* A process's name in Open MPI: its job, and above that its world rank. One that was never talked
 * to has no object, and its name is packed into the odd word that stands for it. */
static __always_inline __u64 open_mpi_name(__u64 list, __u32 rank, __u32 name)
{
    __u64 member = read_word(list + 8ULL * rank);

    return member & 1 ? (member & ~0xffffULL) | (member & 0xffff) >> 1 : read_word(member + name);
}

/* A communicator's maps are trusted only if they lead the caller's own rank to its world rank. */
__noinline int mpi_maps_own_rank(__u32 pid, __u64 comm)
{
    struct mpi_process *process = find_mpi_process(pid);

    if (!process)
        return false;

    __u64 map = comm + process->world.members;
    __u32 rank = read_int(comm + process->layout.comm_rank);
    return mpich_map_rank(map, rank) == process->world.rank ||
           mpich_map_rank(map + RANK_MAP_SIZE, rank) == process->world.rank;
}

static __always_inline __s32 translate_rank(const struct mpi_process *process, __u64 comm,
                                            __u32 rank)
{
    const struct mpi_world *world = &process->world;

    if (is_mpich(process))
        return mpich_map_rank(comm + world->members, rank);

    __u64 group = read_word(comm + process->layout.comm_peers);
    if ((__s64)rank >= read_int(group + process->layout.group_size))
        return -1;

    __u64 name = open_mpi_name(read_word(group + world->members), rank, world->name);
    return (__u32)name == world->job ? name >> 32 : -1;
}

/* Duplicates are known only where ranks cannot be translated. */
static __always_inline bool is_like_world(const struct mpi_process *process, __u32 pid,
                                          __u64 handle)
{
    struct mpi_request_key key = {pid, handle};

    if (handle == process->world.handle)
        return handle;

    struct mpi_call *kept =
        process->world.members ? NULL : bpf_map_lookup_elem(&mpi_requests, &key);
    return kept && kept->epoch == mpi_epochs[MEMORY_DUPLICATES];
}

/* The world rank of a peer in a communicator, or one of the RANK_ values. */
__noinline int mpi_world_rank(__u32 pid, __u64 handle, int peer)
{
    struct mpi_process *process = find_mpi_process(pid);

    if (!process || !process->layout.abi)
        return RANK_UNKNOWN;

    const struct mpi_world *world = &process->world;
    if (peer == PROC_NULL(process))
        return RANK_NULL;
    if (peer == ANY_SOURCE(process))
        return RANK_ANY;
    if (peer == ROOT(process) && world->size)
        return world->rank;

    __s32 rank = peer;
    if (!is_like_world(process, pid, handle)) {
        __u64 comm = comm_object(process, handle);

        rank = comm && world->members ? translate_rank(process, comm, peer) : -1;
    }
    return rank < 0 || (world->size && rank >= world->size) ? RANK_UNKNOWN : rank;
}

/* Whether MPICH's rank map lies at this offset: that of MPI_COMM_WORLD is direct, and that of
 * MPI_COMM_SELF leads to the caller. */
static __always_inline bool try_rank_map(struct mpi_process *process, __u32 offset, __u32 size)
{
    __u64 world = process->layout.comms.builtin + offset;
    __u64 self = world + process->layout.comms.stride;

    if (offset + 2 * RANK_MAP_SIZE > process->layout.comms.stride ||
        read_word(world) != MAP_DIRECT + 1 || (__u32)read_int(world + 8) != size ||
        read_word(self) != MAP_OFFSET + 1 ||
        read_word(self + 8) != ((__u64)process->world.rank << 32 | 1))
        return false;
    process->world.members = offset;
    return true;
}

/* Whether Open MPI's list of a group's processes, and their names, lie at these offsets: the caller
 * and the next rank are then of one job, and each has its own number. */
static __always_inline bool try_member_list(struct mpi_process *process, __u32 members, __u32 name,
                                            __u32 size)
{
    struct mpi_world *world = &process->world;
    __u64 list = read_word(read_word(world->handle + process->layout.comm_local) + members);
    __u32 next = (world->rank + 1) % size;
    __u64 own = open_mpi_name(list, world->rank, name);

    if (!list || own >> 32 != (__u32)world->rank || !(__u32)own ||
        open_mpi_name(list, next, name) != ((__u64)next << 32 | (__u32)own))
        return false;
    world->members = members;
    world->name = name;
    world->job = own;
    return true;
}

#define LAYOUT_GUESSES 256
#define NAME_GUESSES 32

__noinline int mpi_try_layout(__u32 pid, __u32 guess, __u32 size)
{
    struct mpi_process *process = find_mpi_process(pid);

    if (!process)
        return true;
    if (is_mpich(process))
        return try_rank_map(process, 8 * (guess + 1), size);
    return try_member_list(process, (process->layout.group_size & ~7) + 8 * (guess / NAME_GUESSES),
                           8 * (guess % NAME_GUESSES), size);
}

/* No code that could be followed reads the ranks of other processes. Their place is the one at
 * which MPI_COMM_WORLD shows what it must. */
__noinline int mpi_learn_world(__u32 pid)
{
    struct mpi_process *process = find_mpi_process(pid);

    if (!process)
        return 0;

    struct mpi_world *world = &process->world;
    world->handle = is_mpich(process) ? MPICH_WORLD : read_word(process->layout.world_pointer);

    __s32 rank = mpi_comm_fact(pid, world->handle, COMM_RANK);
    __s32 size = mpi_comm_fact(pid, world->handle, COMM_LOCAL_SIZE);
    if (rank < 0 || rank >= size)
        return 0;
    world->rank = rank;
    for (__u32 guess = 0; guess < LAYOUT_GUESSES; guess++)
        if (mpi_try_layout(pid, guess, size))
            break;
    world->size = size;
    return 0;
}

/* `fields` is room to read it into. */
static __always_inline bool read_status(const struct mpi_process *process, __u64 address,
                                        __u32 *fields, struct mpi_status *status)
{
    if (IS_IGNORED(address) || bpf_probe_read_user(fields, STATUS_SIZE(process), (void *)address))
        return false;
    if (is_mpich(process))
        *status = (struct mpi_status){(__u64)(fields[1] >> 1) << 32 | fields[0], fields[2],
                                      fields[3], fields[1] & 1};
    else
        *status = (struct mpi_status){(__u64)fields[5] << 32 | fields[4], fields[0], fields[1],
                                      fields[3]};
    return status->bytes >= 0;
}
