#include "capture/mpi_signatures.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* `arguments` has a letter for each, up to the last that matters:
 *
 *   n t  count and type     N T  those that hold if the buffer b is MPI_IN_PLACE
 *   p    peer or root       g    tag          c  communicator   s  status   P  partitions
 *   r    a new request      R    handles      k  their number   f  flag
 *   d    how many are done  i    their indices            C  a new communicator
 *
 * and for the trace alone:
 *
 *   q h S  source, tag and status, in a routine that does more than receive
 *   F      whether a probe found a message      x  a handle      D  a new communicator
 *
 * A routine's nonblocking, persistent and large-count forms follow from its blocking one. */
static const struct pattern {
    const char *names; /* each between spaces */
    const char *arguments;
    enum mpi_action action;
    enum mpi_extent extent, in_place;
} patterns[] = {
    {"", "", ACTION_OTHER, EXTENT_NONE, EXTENT_NONE},
#define PLAIN(names, arguments, action)                                                            \
    {                                                                                              \
        names, arguments, action, EXTENT_NONE, EXTENT_NONE                                         \
    }
#define DATA(names, arguments, action, extent)                                                     \
    {                                                                                              \
        names, arguments, action, extent, EXTENT_NONE                                              \
    }
    DATA(" send bsend rsend ssend ", ".ntpgc", ACTION_SEND, EXTENT_ONCE),
    DATA(" psend ", ".Pntpgc.", ACTION_SEND, EXTENT_ONCE),
    DATA(" sendrecv ", ".ntpg...qhcS", ACTION_SEND, EXTENT_ONCE),
    DATA(" sendrecv_replace ", ".ntpgqhcS", ACTION_SEND, EXTENT_ONCE),
    DATA(" recv ", ".ntpgcs", ACTION_RECEIVE, EXTENT_ONCE),
    DATA(" precv ", "....pgc.", ACTION_RECEIVE, EXTENT_ONCE),
    DATA(" mrecv ", ".nt.s", ACTION_RECEIVE, EXTENT_ONCE),
    PLAIN(" iprobe ", "pgc", ACTION_OTHER),
    PLAIN(" probe ", "pgcS", ACTION_OTHER),
    PLAIN(" mprobe ", "pgc.S", ACTION_OTHER),
    PLAIN(" improbe ", "pgcF.S", ACTION_OTHER),

    PLAIN(" wait ", "Rs", ACTION_COMPLETE),
    PLAIN(" test ", "Rfs", ACTION_COMPLETE),
    PLAIN(" waitall ", "kRs", ACTION_COMPLETE),
    PLAIN(" testall ", "kRfs", ACTION_COMPLETE),
    PLAIN(" waitany ", "kRis", ACTION_COMPLETE),
    PLAIN(" testany ", "kRifs", ACTION_COMPLETE),
    PLAIN(" waitsome testsome ", "kRdis", ACTION_COMPLETE),
    DATA(" start ", "R", ACTION_START, EXTENT_UNKNOWN),
    DATA(" startall ", "kR", ACTION_START, EXTENT_UNKNOWN),
    PLAIN(" request_free ", "R", ACTION_FREE),
    PLAIN(" comm_dup ", "cC", ACTION_DUPLICATE),
    PLAIN(" comm_dup_with_info ", "c.C", ACTION_DUPLICATE),
    PLAIN(" comm_idup ", "cCr", ACTION_DUPLICATE),
    PLAIN(" comm_idup_with_info ", "c.Cr", ACTION_DUPLICATE),
    PLAIN(" comm_free comm_disconnect ", "R", ACTION_FREE_COMM),
    PLAIN(" cancel ", "x", ACTION_OTHER),
    PLAIN(" comm_create cart_sub intercomm_merge ", "c.D", ACTION_OTHER),
    PLAIN(" comm_split comm_create_group ", "c..D", ACTION_OTHER),
    PLAIN(" comm_split_type ", "c...D", ACTION_OTHER),
    PLAIN(" cart_create graph_create intercomm_create ", "c....D", ACTION_OTHER),
    PLAIN(" dist_graph_create ", "c.......D", ACTION_OTHER),
    PLAIN(" dist_graph_create_adjacent ", "c........D", ACTION_OTHER),
    PLAIN(" grequest_start ", "....r", ACTION_OTHER),

    PLAIN(" barrier ", "c", ACTION_OTHER),
    DATA(" bcast ", ".ntpc", ACTION_OTHER, EXTENT_ONCE),
    DATA(" reduce ", "..nt.pc", ACTION_OTHER, EXTENT_ONCE),
    DATA(" allreduce scan exscan ", "..nt.c", ACTION_OTHER, EXTENT_ONCE),
    DATA(" reduce_scatter ", "..nt.c", ACTION_OTHER, EXTENT_SUM_LOCAL),
    DATA(" reduce_scatter_block ", "..nt.c", ACTION_OTHER, EXTENT_EACH_LOCAL),
    {" gather ", "bnt.NTpc", ACTION_OTHER, EXTENT_ONCE, EXTENT_ONCE},
    {" gatherv ", "bnt.N.Tpc", ACTION_OTHER, EXTENT_ONCE, EXTENT_OWN},
    {" scatter ", ".NTbntpc", ACTION_OTHER, EXTENT_ONCE, EXTENT_ONCE},
    {" scatterv ", ".N.Tbntpc", ACTION_OTHER, EXTENT_ONCE, EXTENT_OWN},
    {" allgather neighbor_allgather ", "bnt.NTc", ACTION_OTHER, EXTENT_ONCE, EXTENT_ONCE},
    {" allgatherv neighbor_allgatherv ", "bnt.N.Tc", ACTION_OTHER, EXTENT_ONCE, EXTENT_OWN},
    {" alltoall ", "bnt.NTc", ACTION_OTHER, EXTENT_EACH_PEER, EXTENT_EACH_PEER},
    {" alltoallv ", "bn.t.N.Tc", ACTION_OTHER, EXTENT_SUM_PEERS, EXTENT_SUM_PEERS},
    {" alltoallw ", "bn.t.N.Tc", ACTION_OTHER, EXTENT_SUM_TYPED, EXTENT_SUM_TYPED},
    /* The number of neighbours is not to be seen. */
    DATA(" neighbor_alltoall ", "......c", ACTION_OTHER, EXTENT_UNKNOWN),
    DATA(" neighbor_alltoallv neighbor_alltoallw ", "........c", ACTION_OTHER, EXTENT_UNKNOWN),

    DATA(" put get accumulate ", ".ntp", ACTION_OTHER, EXTENT_ONCE),
    DATA(" rput rget ", ".ntp....r", ACTION_OTHER, EXTENT_ONCE),
    DATA(" raccumulate ", ".ntp.....r", ACTION_OTHER, EXTENT_ONCE),
    DATA(" get_accumulate ", "....ntp", ACTION_OTHER, EXTENT_ONCE),
    DATA(" rget_accumulate ", "....ntp.....r", ACTION_OTHER, EXTENT_ONCE),
    DATA(" fetch_and_op ", "..tp", ACTION_OTHER, EXTENT_ONCE),
    DATA(" compare_and_swap ", "...tp", ACTION_OTHER, EXTENT_ONCE),

    DATA(" file_write file_write_all file_write_shared file_write_ordered file_write_all_begin "
         "file_write_ordered_begin ",
         "..nt", ACTION_OTHER, EXTENT_ONCE),
    DATA(" file_write_at file_write_at_all file_write_at_all_begin ", "...nt", ACTION_OTHER,
         EXTENT_ONCE),
    DATA(" file_read file_read_all file_read_shared file_read_ordered ", "..nts", ACTION_READ,
         EXTENT_ONCE),
    DATA(" file_read_at file_read_at_all ", "...nts", ACTION_READ, EXTENT_ONCE),
    DATA(" file_read_all_end file_read_at_all_end file_read_ordered_end ", "..s", ACTION_READ,
         EXTENT_UNKNOWN),

    PLAIN(" pcontrol ", "", ACTION_PCONTROL),
    PLAIN(" init init_thread ", "", ACTION_INIT),
    PLAIN(" finalize ", "", ACTION_FINALIZE),
};

enum form {
    BLOCKING,
    NONBLOCKING,
    PERSISTENT,
    FORMS,
};

/* Those of int, and of MPI_Count. */
#define WIDTHS 2

static unsigned find_pattern(const char *stem)
{
    g_autofree char *word = g_strconcat(" ", stem, " ", NULL);

    for (unsigned i = 1; i < G_N_ELEMENTS(patterns); i++)
        if (strstr(patterns[i].names, word))
            return i;
    return 0;
}

static bool cut_ending(GString *stem, const char *ending)
{
    if (!g_str_has_suffix(stem->str, ending))
        return false;
    g_string_truncate(stem, stem->len - strlen(ending));
    return true;
}

/* Turns the stem into that of the blocking form. */
static enum form cut_form(GString *stem)
{
    size_t start = g_str_has_prefix(stem->str, "file_") ? strlen("file_") : 0;

    if (find_pattern(stem->str))
        return BLOCKING;
    if (cut_ending(stem, "_init"))
        return PERSISTENT;
    if (stem->str[start] != 'i')
        return BLOCKING;
    g_string_erase(stem, (gssize)start, 1);
    return NONBLOCKING;
}

uint32_t mpi_signatures__number(const char *name)
{
    const char *prefix_end = strchr(name, '_');
    g_autoptr(GString) stem = g_string_ascii_down(g_string_new(prefix_end ? prefix_end + 1 : ""));
    bool is_large = cut_ending(stem, "_c");
    enum form form = cut_form(stem);
    unsigned pattern = find_pattern(stem->str);

    return pattern ? (pattern * FORMS + form) * WIDTHS + is_large : 1;
}

uint32_t mpi_signatures__count(void)
{
    return G_N_ELEMENTS(patterns) * FORMS * WIDTHS;
}

/* The caller owns the result. */
static char *arguments_in_form(const struct pattern *pattern, enum form form)
{
    GString *arguments = g_string_new(pattern->arguments);

    if (form != BLOCKING) {
        cut_ending(arguments, "s");
        cut_ending(arguments, "S");
        /* A persistent collective takes an MPI_Info. */
        g_string_append(arguments,
                        form == PERSISTENT && pattern->action == ACTION_OTHER ? ".r" : "r");
    }
    return g_string_free(arguments, FALSE);
}

static uint8_t place(const char *arguments, char letter)
{
    const char *found = strchr(arguments, letter);

    return found ? found - arguments : NO_ARGUMENT;
}

static uint8_t either_place(const char *arguments, char letter, char other)
{
    return place(arguments, strchr(arguments, letter) ? letter : other);
}

struct mpi_signature mpi_signatures__get(uint32_t number)
{
    const struct pattern *pattern = &patterns[number / WIDTHS / FORMS];
    enum form form = number / WIDTHS % FORMS;
    g_autofree char *arguments = arguments_in_form(pattern, form);
    /* Starting a receive moves nothing yet. */
    bool starts_receive = form == PERSISTENT && pattern->action == ACTION_RECEIVE;
    bool frees = pattern->action == ACTION_FREE || pattern->action == ACTION_FREE_COMM;
    bool receives = pattern->action == ACTION_RECEIVE;

    return (struct mpi_signature){
        .action = starts_receive ? ACTION_OTHER : pattern->action,
        .is_persistent = form == PERSISTENT,
        .count_size = number % WIDTHS || strchr(arguments, 'P') ? 8 : 4,
        .data = {starts_receive ? EXTENT_NONE : pattern->extent, place(arguments, 'n'),
                 place(arguments, 't')},
        .in_place = {pattern->in_place, place(arguments, 'N'), place(arguments, 'T')},
        .buffer = place(arguments, 'b'),
        .partitions = place(arguments, 'P'),
        .peer = place(arguments, 'p'),
        .tag = place(arguments, 'g'),
        .comm = place(arguments, 'c'),
        .status = place(arguments, 's'),
        .request = place(arguments, 'r'),
        .new_comm = place(arguments, 'C'),
        .requests = place(arguments, 'R'),
        .request_count = place(arguments, 'k'),
        .flag = place(arguments, 'f'),
        .done_count = place(arguments, 'd'),
        .indices = place(arguments, 'i'),
        .source = either_place(arguments, 'q', 'p'),
        .source_tag = either_place(arguments, 'h', 'g'),
        .source_status = place(arguments, receives ? 's' : 'S'),
        .found = place(arguments, 'F'),
        .handle = place(arguments, frees ? 'R' : 'x'),
        .traced_comm = either_place(arguments, 'C', 'D'),
    };
}
