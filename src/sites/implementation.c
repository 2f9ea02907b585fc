#include "sites/implementation.h"

#include "sites/binary_private.h"

#include <string.h>

enum {
    CHUNK = 128 << 10,
    OVERLAP = 64,
    MOST_BYTES = 4 << 20,             /* of each segment */
    LARGEST_REFERENCE_BLAS = 2 << 20, /* any that is tuned is larger, or names one that is */
};

/* The first that is found decides. Those that forward to other libraries also name them. */
static const struct mark {
    const char *text, *implementation, *group;
} marks[] = {
    {"flexiblas_", "FlexiBLAS", NULL},
    {"lbt_forward", "libblastrampoline", NULL},
    {"mkl_serv_", "MKL", NULL},
    {"mkl_set_interface_layer", "MKL", NULL},
    {"ompi_mpi_comm_world", "Open MPI", "MPI"},
    {"MPICH", "MPICH", "MPI"},
    {"Cblacs_", "ScaLAPACK", "ScaLAPACK"},
    {"Cblacs_", "ScaLAPACK", "PBLAS"},
    {"_mkplan", "FFTW", "FFTW"},
    {"blas_memory_alloc", "OpenBLAS", NULL},
    {"openblas_get_config", "OpenBLAS", NULL},
    {"libblis:", "BLIS", NULL},
    {"FLA_Obj_", "libFLAME", NULL},
    {"ATL_dgemm", "ATLAS", NULL},
    {"armplversion", "Arm Performance Libraries", NULL},
    {"nvpl_blas_", "NVPL", NULL},
    {"libgslcblas.so", "GSL", "BLAS"},
    {"lsame_", "reference", "BLAS"},
    {"_gfortran_", "reference", "LAPACK"},
    {"liblapacke.so", "reference", "LAPACK"},
};

/* Returns the first of the marks before `best` that the segment holds, or else `best`. */
static const struct mark *search(const struct image *image, const Elf64_Phdr *segment,
                                 const char *group, const struct mark *best)
{
    g_autofree char *bytes = g_malloc(CHUNK);

    for (uint64_t at = 0; at < MIN(segment->p_filesz, MOST_BYTES); at += CHUNK - OVERLAP) {
        size_t size = MIN(CHUNK, segment->p_filesz - at);

        if (!image__read(image, segment->p_offset + at, bytes, size))
            break;
        for (const struct mark *mark = marks; mark < best; mark++)
            if ((!mark->group || !g_strcmp0(mark->group, group)) &&
                memmem(bytes, size, mark->text, strlen(mark->text)))
                best = mark;
    }
    return best;
}

const char *implementation__find(const struct binary *binary, const char *group)
{
    const struct image *image = &binary->image;
    const struct mark *none = marks + G_N_ELEMENTS(marks), *best = none;
    unsigned searched = 0;

    /* Older linkers put the texts in the first segment, with the code. */
    for (unsigned i = 0; group && i < image->header.e_phnum && searched < 4; i++) {
        const Elf64_Phdr *segment = &image->segments[i];

        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
            (!searched++ || !(segment->p_flags & PF_X)))
            best = search(image, segment, group, best);
    }
    if (best == none || (g_str_equal(best->text, "lsame_") && image->size > LARGEST_REFERENCE_BLAS))
        return "unknown";
    return best->implementation;
}
