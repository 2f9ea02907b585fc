#include "advice/roles.h"

#include <glib.h>
#include <string.h>

/* Each name is between spaces. */
static const char *const stems[ROLES] = {
    [ROLE_OTHER] = " iprobe ",
    [ROLE_SEND] = " send bsend rsend ",
    [ROLE_SYNCHRONOUS_SEND] = " ssend ",
    /* A matched probe takes the message, and MPI_Mrecv only copies it. */
    [ROLE_RECEIVE] = " recv mprobe improbe ",
    [ROLE_EXCHANGE] = " sendrecv sendrecv_replace ",
    [ROLE_PROBE] = " probe ",
    [ROLE_START] = " start startall ",
    [ROLE_COMPLETE] = " wait waitall waitany waitsome test testall testany testsome ",
    [ROLE_CANCEL] = " cancel ",
    [ROLE_FREE_REQUEST] = " request_free ",
    [ROLE_INIT] = " init init_thread ",
    [ROLE_FINALIZE] = " finalize ",
    [ROLE_DUPLICATE] = " comm_dup comm_dup_with_info comm_idup comm_idup_with_info ",
    [ROLE_DIVIDE] = (" comm_create comm_split comm_split_type cart_create cart_sub graph_create "
                     "dist_graph_create dist_graph_create_adjacent "),
    [ROLE_FOREIGN_COMM] = " comm_create_group intercomm_create intercomm_merge ",
    [ROLE_FREE_COMM] = " comm_free comm_disconnect ",
    [ROLE_BARRIER] = " barrier ",
    [ROLE_ALL_TO_ALL] = " allreduce allgather alltoall reduce_scatter_block ",
    [ROLE_UNEVEN_ALL_TO_ALL] = " allgatherv alltoallv alltoallw reduce_scatter ",
    [ROLE_BROADCAST] = " bcast scatter scatterv ",
    [ROLE_REDUCE] = " reduce gather gatherv ",
};

/* Those that make a request, though their names do not say so. */
static const char requesting[] =
    " comm_idup comm_idup_with_info rput rget raccumulate rget_accumulate grequest_start ";

static bool lists(const char *list, const char *stem)
{
    g_autofree char *word = g_strconcat(" ", stem, " ", NULL);

    return list && strstr(list, word);
}

static enum role find_role(const char *stem)
{
    for (enum role role = 0; role < ROLES; role++)
        if (lists(stems[role], stem))
            return role;
    return ROLE_NONE;
}

static bool cut_ending(char *stem, const char *ending)
{
    if (!g_str_has_suffix(stem, ending))
        return false;
    stem[strlen(stem) - strlen(ending)] = '\0';
    return true;
}

struct meaning meaning__of(const char *mpi_routine)
{
    const char *prefix_end = strchr(mpi_routine, '_');
    g_autofree char *stem = g_ascii_strdown(prefix_end ? prefix_end + 1 : "", -1);

    cut_ending(stem, "_c");

    struct meaning meaning = {find_role(stem), lists(requesting, stem), false};
    if (meaning.role)
        return meaning;
    meaning.is_persistent = cut_ending(stem, "_init");
    meaning.makes_request |=
        meaning.is_persistent || stem[0] == 'i' || g_str_has_prefix(stem, "file_i");
    if (meaning.is_persistent || stem[0] == 'i')
        meaning.role = find_role(stem + !meaning.is_persistent);
    if (meaning.role < ROLE_SEND || meaning.role > ROLE_EXCHANGE)
        meaning.role = ROLE_OTHER;
    return meaning;
}
