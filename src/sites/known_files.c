#include "sites/known_files.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* Stems, each followed by a space. One that ends in '*' is a prefix. Any other may be followed by a
 * version, a suffix or the hash that Python wheels add, but not by a letter. */
static const char *const stems[] = {
    [KNOWN_RUNTIME] =
        "libc ld ld64 libm libmvec libpthread libdl librt libutil libresolv libnsl libnss_* libanl "
        "libstdc++ libc++ libc++abi libgcc_s libunwind libatomic libgfortran libquadmath libflang* "
        "libifcore* libifport libimf libsvml libintlc libirc libgomp libomp libiomp libasan "
        "libtsan libubsan liblsan libpython* python pypy libpypy* perl libperl ruby libruby "
        "sh bash dash zsh ksh csh tcsh fish busybox java libjvm libjava libjli node nodejs "
        "libnode ",
    [KNOWN_JULIA] = "julia libjulia ",
    [KNOWN_BACK_END] = "libmkl_* libflexiblas* libblis libopenblas* libscipy_openblas* libatlas "
                       "libfftw3* libblacs* ",
    [KNOWN_GPU] = "libcublas* libnvblas libcusolver* libcufft* librocblas* librocsolver librocfft "
                  "libhipblas* libhipsolver libhipfft libmagma libmkl_sycl* libclblast ",
    [KNOWN_MPI] = "libmpi libmpi_* libmpich* libmpifort* libmpicxx* libmpigf libfmpich libpmpi "
                  "libompi* libopen-pal libopen-rte libmca_* mca_* libpmix liboshmem ",
    [KNOWN_SYSTEM] = "libcrypto libssl libtbb* libfabric libpsm* libucs libucp libuct libibverbs "
                     "librdmacm libjack* libasound libpulse* libsystemd libgprofng "
                     "libboost_context libcuda libnvidia* ",
};

static bool has_stem(const char *name, const char *stem, size_t length)
{
    if (stem[length - 1] == '*')
        return strncmp(name, stem, length - 1) == 0;
    if (strncmp(name, stem, length) != 0)
        return false;

    const char *rest = name + length;

    /* A program may add only a version: "python3.11" is a runtime, "node-solver" is not. */
    if (!strstr(rest, ".so"))
        return rest[strspn(rest, "0123456789.")] == '\0';
    return *rest == '.' || *rest == '-' || g_ascii_isdigit(*rest);
}

enum known_file known_files__find(const char *name)
{
    /* From the end, so that libmkl_sycl counts as a GPU library. */
    for (enum known_file kind = KNOWN_SYSTEM; kind != KNOWN_NOTHING; kind--) {
        for (const char *stem = stems[kind]; *stem;) {
            size_t length = strcspn(stem, " ");

            if (has_stem(name, stem, length))
                return kind;
            stem += length + 1;
        }
    }
    return KNOWN_NOTHING;
}
