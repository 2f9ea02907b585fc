#include "sites/mpi_layout.h"

#include "sites/binary_private.h"
#include "sites/origin.h"

#include <string.h>

enum landmark {
    TYPE_SIZE,
    COMM_RANK,
    COMM_SIZE,
    COMM_REMOTE_SIZE,
    OPEN_MPI_WORLD,
    MPICH_DUP,
    FORTRAN_SEND,
    LANDMARKS,
};

static const char *const landmark_names[LANDMARKS] = {
    [TYPE_SIZE] = "PMPI_Type_size_x",
    [COMM_RANK] = "PMPI_Comm_rank",
    [COMM_SIZE] = "PMPI_Comm_size",
    [COMM_REMOTE_SIZE] = "PMPI_Comm_remote_size",
    /* The object itself may have been copied into the program. */
    [OPEN_MPI_WORLD] = "ompi_mpi_comm_world_addr",
    /* MPI_DUP_FN, in every library that keeps MPICH's ABI. */
    [MPICH_DUP] = "MPIR_Dup_fn",
    [FORTRAN_SEND] = "mpi_send_",
};

/* The parts of an MPICH handle. */
#define BUILTIN 0x40000000u
#define DIRECT 0x80000000u
#define INDIRECT 0xc0000000u
#define A_COMM 0x04000000u
#define A_TYPE 0x0c000000u
#define SECOND_BLOCK 0x1000u

#define LARGEST_OBJECT 16384

struct survey {
    const struct image *image;
    uint64_t landmarks[LANDMARKS];
    GHashTable *routines; /* names */
};

static void note_symbol(const struct symbol *symbol, void *context)
{
    struct survey *survey = context;
    struct group_member member;

    if (symbol->kind == SYMBOL_IMPORT)
        return;
    if (g_str_has_prefix(symbol->name, "MPI_") && groups__find(symbol->name, &member))
        g_hash_table_add(survey->routines, g_strdup(symbol->name));
    for (unsigned i = 0; i < LANDMARKS; i++)
        if (strcmp(symbol->name, landmark_names[i]) == 0)
            survey->landmarks[i] = symbol->address;
}

/* The offset at which the last of so many loads reads; 0 if the answer has another form. */
static uint64_t last_offset(struct origin answer, enum origin_root root, unsigned loads,
                            unsigned width)
{
    bool fits = answer.root == root && answer.loads == loads && answer.width == width;

    return fits ? answer.offsets[loads - 1] : 0;
}

static uint32_t as_field(uint64_t offset)
{
    return offset < LARGEST_OBJECT ? offset : 0;
}

static struct origin ask_object(const struct survey *survey, enum landmark function)
{
    return origin__of_answer(survey->image, survey->landmarks[function],
                             (struct origin){.root = ROOT_OBJECT});
}

static void read_open_mpi(const struct survey *survey, struct mpi_layout *layout)
{
    struct origin local = ask_object(survey, COMM_SIZE);
    struct origin peers = ask_object(survey, COMM_REMOTE_SIZE);
    uint32_t group_size = as_field(last_offset(local, ROOT_OBJECT, 2, 4));

    layout->abi = ABI_OPEN_MPI;
    layout->world_pointer = survey->landmarks[OPEN_MPI_WORLD];
    layout->type_size = as_field(last_offset(ask_object(survey, TYPE_SIZE), ROOT_OBJECT, 1, 8));
    if (!group_size || last_offset(peers, ROOT_OBJECT, 2, 4) != group_size)
        return;
    layout->comm_rank = as_field(last_offset(ask_object(survey, COMM_RANK), ROOT_OBJECT, 1, 4));
    layout->comm_local = as_field(local.offsets[0]);
    layout->comm_peers = as_field(peers.offsets[0]);
    layout->group_size = group_size;
}

static struct origin ask_handle(const struct survey *survey, enum landmark function,
                                uint32_t handle)
{
    return origin__of_answer(survey->image, survey->landmarks[function],
                             (struct origin){.root = ROOT_NUMBER, .offsets = {handle}});
}

static uint64_t static_field(const struct survey *survey, enum landmark function, uint32_t handle,
                             unsigned width)
{
    return last_offset(ask_handle(survey, function, handle), ROOT_IMAGE, 1, width);
}

/* Returns the offset of the field that `function` reads, or 0. The first object of a block lies at
 * its start, so there the field shows apart from the array's address. */
static uint32_t read_pool(const struct survey *survey, enum landmark function, uint32_t kind,
                          unsigned width, struct mpich_pool *pool)
{
    struct origin indirect = ask_handle(survey, function, INDIRECT | kind | SECOND_BLOCK);
    uint32_t field = as_field(last_offset(indirect, ROOT_IMAGE, 3, width));
    uint64_t first = static_field(survey, function, DIRECT | kind, width);
    uint32_t stride = as_field(static_field(survey, function, DIRECT | kind | 1, width) - first);

    if (!field || !first || stride <= field || indirect.offsets[1] != ARCH_WORD)
        return 0;
    *pool = (struct mpich_pool){
        .direct = first - field, .blocks = indirect.offsets[0], .stride = stride};
    return field;
}

static void read_mpich(const struct survey *survey, struct mpi_layout *layout)
{
    layout->abi = ABI_MPICH;
    layout->type_size = read_pool(survey, TYPE_SIZE, A_TYPE, 8, &layout->types);

    uint32_t rank = read_pool(survey, COMM_RANK, A_COMM, 4, &layout->comms);
    uint64_t world_rank = static_field(survey, COMM_RANK, BUILTIN | A_COMM, 4);
    if (!rank || !world_rank)
        return;

    uint64_t world = world_rank - rank;
    layout->comms.builtin = world;
    layout->comm_rank = rank;
    layout->comm_local = as_field(static_field(survey, COMM_SIZE, BUILTIN | A_COMM, 4) - world);
    layout->comm_peers =
        as_field(static_field(survey, COMM_REMOTE_SIZE, BUILTIN | A_COMM, 4) - world);
}

static void find_code(const struct binary *binary, uint64_t address, struct mpi_library *library)
{
    for (unsigned i = 0; i < binary->image.header.e_phnum; i++) {
        const Elf64_Phdr *segment = &binary->image.segments[i];

        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz) {
            library->layout.code_start = segment->p_vaddr;
            library->layout.code_size = segment->p_memsz;
        }
    }
}

struct mpi_library mpi_layout__read(const struct binary *binary)
{
    g_autoptr(GHashTable) routines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct survey survey = {.image = &binary->image, .routines = routines};
    struct mpi_library library = {0};
    struct mpi_layout *layout = &library.layout;

    /* libmpi_abi has the handles of the MPI standard's own ABI. */
    if (!binary__each_symbol(binary, false, note_symbol, &survey) || !survey.landmarks[COMM_RANK] ||
        g_str_has_prefix(binary->image.soname ?: "", "libmpi_abi"))
        return library;
    library.routines = g_hash_table_size(routines);
    library.code_address = survey.landmarks[COMM_RANK];
    library.code_offset = binary__code_offset(binary, library.code_address);
    if (!binary->traits.is_program && !survey.landmarks[FORTRAN_SEND])
        find_code(binary, library.code_address, &library);
    if (survey.landmarks[OPEN_MPI_WORLD])
        read_open_mpi(&survey, layout);
    else if (survey.landmarks[MPICH_DUP])
        read_mpich(&survey, layout);
    if (!layout->comm_local || !layout->comm_peers)
        layout->comm_rank = 0;
    return library;
}

struct mpi_layout mpi_layout__place(const struct mpi_library *library, uint64_t address)
{
    struct mpi_layout layout = library->layout;
    __u64 *addresses[] = {&layout.world_pointer, &layout.code_start,    &layout.types.direct,
                          &layout.types.blocks,  &layout.comms.builtin, &layout.comms.direct,
                          &layout.comms.blocks};

    for (unsigned i = 0; i < G_N_ELEMENTS(addresses); i++)
        if (*addresses[i])
            *addresses[i] += address - library->code_address;
    return layout;
}
