/* cluster NODES: writes node0.peak and so on, the profiles of one MPI job with 128 ranks a node.
 *
 * Saving each in the usual way would take several times as long as reading them all. So what does
 * not depend on the node is compressed once, and a file is a chain of gzip members. */
#include "base/clock.h"
#include "profile/record.h"

#include <err.h>
#include <stdio.h>
#include <zlib.h>

#define RANKS 128
#define WALL_NS (3600 * SECOND)
#define CALLS 12000
#define SLICES 60
#define GZIP_WINDOW (MAX_WBITS + 16)

static const char *const libraries[] = {"/opt/openblas/lib/libopenblas.so.0",
                                        "/opt/openmpi/lib/libmpi.so.40", "/home/user/solver"};
enum {
    BLAS,
    MPI,
    PROGRAM
};

static const char *const routines[] = {
    "MPI_Isend",  "MPI_Irecv",     "MPI_Allreduce", "MPI_Bcast",     "MPI_Reduce", "MPI_Alltoall",
    "MPI_Gather", "MPI_Allgather", "MPI_Scatter",   "MPI_Alltoallv", "MPI_Scan",   "MPI_Gatherv",
    "zgemm_",     "dgemm_",        "zgemv_",        "dgemv_",        "zdotc_",     "ddot_",
    "zaxpy_",     "daxpy_",        "zscal_",        "dscal_",        "zcopy_",     "dcopy_",
    "ztrsm_",     "dtrsm_",        "zherk_",        "dsyrk_",        "ztrmm_",     "dtrmm_",
    "zher2k_",    "dsyr2k_",       "dnrm2_",        "dznrm2_",       "zhemv_",     "dsymv_",
};
enum {
    ISEND,
    IRECV,
    FIRST_COLLECTIVE,
    FIRST_BLAS = 12,
    ROUTINES = G_N_ELEMENTS(routines)
};

/* A rank's neighbours on a grid of three dimensions. */
static const int strides[] = {1, -1, 16, -16, 512, -512};
#define NEIGHBOURS ((int)G_N_ELEMENTS(strides))
#define HALO_BYTES 65536

/* Lines of a profile, and how many there are of each type. */
struct part {
    GString *bytes;
    uint64_t counts[RECORD_TYPES];
};

static void put_line(struct part *part, json_t *value)
{
    char line[4096];

    g_string_append_len(part->bytes, line,
                        (gssize)json_dumpb(value, line, sizeof(line), JSON_COMPACT));
    g_string_append_c(part->bytes, '\n');
    json_decref(value);
}

static void put(struct part *part, enum record_type type, const void *entry)
{
    record__append(part->bytes, type, entry);
    g_string_append_c(part->bytes, '\n');
    part->counts[type]++;
}

static struct part start(void)
{
    return (struct part){.bytes = g_string_new(NULL)};
}

static void compress_part(struct part *part)
{
    z_stream stream = {.next_in = (Bytef *)part->bytes->str, .avail_in = part->bytes->len};

    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY) != Z_OK)
        errx(1, "cannot start zlib");
    stream.avail_out = deflateBound(&stream, stream.avail_in);

    GString *member = g_string_sized_new(stream.avail_out);
    stream.next_out = (Bytef *)member->str;
    if (deflate(&stream, Z_FINISH) != Z_STREAM_END)
        errx(1, "cannot compress");
    g_string_free(part->bytes, TRUE);
    part->bytes = g_string_set_size(member, stream.total_out);
    deflateEnd(&stream);
}

static void append(struct part *whole, const struct part *part)
{
    g_string_append_len(whole->bytes, part->bytes->str, (gssize)part->bytes->len);
    for (int type = 0; type < RECORD_TYPES; type++)
        whole->counts[type] += part->counts[type];
}

/* Frees the part. */
static void append_compressed(struct part *whole, struct part *part)
{
    compress_part(part);
    append(whole, part);
    g_string_free(part->bytes, TRUE);
}

/* Differs by up to a fifth between the ranks of a node. */
static uint64_t call_ns(int routine, int local_rank)
{
    uint64_t usual_ns = 20 * MILLISECOND / (1 + routine % FIRST_BLAS * 3 + routine / FIRST_BLAS);

    return usual_ns + usual_ns / 640 * ((local_rank * 37 + routine) % RANKS);
}

static void put_mpi_entry(struct part *part, int routine, int partner, uint64_t bytes,
                          uint64_t calls, uint64_t each_ns)
{
    put(part, RECORD_DETAILS + DETAIL_MPI_ENTRY,
        &(struct mpi_entry){routine, PROFILE_NONE, partner, MPI_SIZE_KNOWN, bytes, calls, calls,
                            calls * each_ns, each_ns / 3, each_ns * 4, calls * bytes});
}

static double put_shape(struct part *part, int routine, uint64_t size, uint64_t calls,
                        uint64_t each_ns)
{
    double flops = 2.0 * (double)(size * size * 64 * calls);

    put(part, RECORD_DETAILS + DETAIL_SHAPE,
        &(struct shape){routine,
                        SHAPE_EXACT,
                        "m n k",
                        "transa=N transb=T",
                        {size, size, 64},
                        calls,
                        calls,
                        calls * each_ns,
                        flops,
                        flops});
    return flops;
}

/* Adds the details of one routine, and returns the tally that they come to. */
static struct tally put_details(struct part *part, int routine, int local_rank)
{
    uint64_t each_ns = call_ns(routine, local_rank);
    int ways = routine % 2 ? 1 : 2;
    struct tally tally = {.routine = routine,
                          .calls = CALLS,
                          .timed_calls = CALLS,
                          .sized_calls = CALLS,
                          .total_ns = CALLS * each_ns,
                          .self_ns = CALLS * each_ns,
                          .min_ns = each_ns / 3,
                          .max_ns = each_ns * 4,
                          .overhead_ns = CALLS * 2721ULL,
                          .correction_ns = CALLS * 1097ULL};

    for (int i = 0; i < 4; i++)
        tally.histogram[g_bit_storage(tally.min_ns) - HISTOGRAM_SHIFT + i] = CALLS / 4;
    for (int i = 0; i < ways; i++) {
        put(part, RECORD_DETAILS + DETAIL_CALL_SITE,
            &(struct call_site){routine,
                                PROFILE_NONE,
                                2 * routine + i,
                                CALLS / ways,
                                CALLS / ways,
                                CALLS / ways * each_ns,
                                {0}});
        if (routine >= FIRST_BLAS) {
            tally.flops +=
                put_shape(part, routine, 200 * (i + 1) + local_rank % 8, CALLS / ways, each_ns);
        } else if (routine >= FIRST_COLLECTIVE) {
            put_mpi_entry(part, routine, PARTNER_NONE, 8 << 8 * i, CALLS / ways, each_ns);
            tally.bytes += (uint64_t)CALLS / ways * (8 << 8 * i);
        }
    }
    if (routine < FIRST_COLLECTIVE)
        tally.bytes = (uint64_t)CALLS * HALO_BYTES;
    tally.outer_flops = tally.timed_flops = tally.flops;
    tally.flops_ns = routine >= FIRST_BLAS ? tally.total_ns : 0;
    return tally;
}

/* What a rank has on any node. */
static struct part common_part(int local_rank)
{
    struct part part = start();

    put(&part, RECORD_THREAD, &(struct thread){.tid = 1000 + local_rank, .run_ns = WALL_NS});
    for (int routine = 0; routine < ROUTINES; routine++) {
        struct tally tally = put_details(&part, routine, local_rank);

        put(&part, RECORD_TALLY, &tally);
    }
    compress_part(&part);
    return part;
}

static void put_rank(struct part *part, char *host, int rank, int size)
{
    struct process process = {
        .pid = 1000 + rank % RANKS,
        .comm = "solver",
        .host = host,
        .job = "4711",
        .rank = rank,
        .user = "user",
        .uid = 1000,
        .executable = (char *)libraries[PROGRAM],
        .wall_ns = WALL_NS,
        .usage = {.user_ns = WALL_NS - SECOND,
                  .system_ns = SECOND,
                  .peak_bytes = 1900000000 + rank},
        .overhead_ns = SECOND,
        .mpi = {"Open MPI", "4711.0", "./solver input", size, WALL_NS},
    };
    uint64_t calls = CALLS / NEIGHBOURS, send_ns = call_ns(ISEND, rank % RANKS);

    put(part, RECORD_PROCESS, &process);
    for (int i = 0; i < NEIGHBOURS; i++) {
        int partner = ((rank + strides[i]) % size + size) % size;

        put_mpi_entry(part, ISEND, partner, HALO_BYTES, calls, send_ns);
        put_mpi_entry(part, IRECV, partner, HALO_BYTES, calls, call_ns(IRECV, rank % RANKS));
        put(part, RECORD_DETAILS + DETAIL_MPI_PAIR,
            &(struct mpi_pair){partner, calls, calls * HALO_BYTES, calls * send_ns, 0});
    }
}

static void put_lists_and_run(struct part *part, char *host)
{
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
        put(part, RECORD_LIBRARY, &libraries[i]);
    for (int i = 0; i < ROUTINES; i++)
        put(part, RECORD_ROUTINE,
            &(struct routine){(char *)routines[i], i < FIRST_BLAS ? "MPI" : "BLAS",
                              i < FIRST_BLAS ? MPI : BLAS});
    for (int i = 0; i < 2 * ROUTINES; i++)
        put(part, RECORD_PLACE,
            &(struct place){PROGRAM, 0x4000 + 64 * i, "step_", "/home/user/step.f90", 10 + i});
    put(part, RECORD_RUN,
        &(struct run){.host = host,
                      .subject = "job 4711",
                      .targets = "BLAS, MPI",
                      .started = 1800000000,
                      .wall_ns = WALL_NS,
                      .call_cost_ns = 2721});
    for (int i = 0; i < 2 * SLICES; i++)
        put(part, RECORD_SLICE,
            &(struct slice){i % 2, i / 2 * (WALL_NS / SLICES), WALL_NS / SLICES,
                            WALL_NS / SLICES * RANKS / 6, false});
}

static void save(const char *host, struct part *body)
{
    g_autofree char *path = g_strconcat(host, ".peak", NULL);
    struct part file = start(), head = start(), end = start();
    GError *error = NULL;

    put_line(&head, record__header(body->counts));
    put_line(&end, json_pack("{ss}", "type", "end"));
    append_compressed(&file, &head);
    append(&file, body);
    append_compressed(&file, &end);
    if (!g_file_set_contents_full(path, file.bytes->str, (gssize)file.bytes->len,
                                  G_FILE_SET_CONTENTS_NONE, 0644, &error))
        errx(1, "%s", error->message);
    g_string_free(file.bytes, TRUE);
}

static void write_node(int node, int nodes, const struct part *common)
{
    g_autofree char *host = g_strdup_printf("node%d", node);
    struct part body = start(), part = start();

    put_lists_and_run(&part, host);
    append_compressed(&body, &part);
    for (int i = 0; i < RANKS; i++) {
        part = start();
        put_rank(&part, host, node * RANKS + i, nodes * RANKS);
        append_compressed(&body, &part);
        append(&body, &common[i]);
    }
    save(host, &body);
    g_string_free(body.bytes, TRUE);
}

int main(int count, char **arguments)
{
    static struct part common[RANKS];
    gint64 nodes;

    if (count != 2 || !g_ascii_string_to_signed(arguments[1], 10, 1, 100000, &nodes, NULL))
        errx(2, "usage: cluster NODES");
    for (int i = 0; i < RANKS; i++)
        common[i] = common_part(i);
    for (int node = 0; node < nodes; node++)
        write_node(node, (int)nodes, common);
    return 0;
}
