/* What an MPI routine means for matching, by its name. */
#pragma once

#include <stdbool.h>

enum role {
    ROLE_NONE, /* not MPI's */
    ROLE_OTHER,
    ROLE_SEND,
    ROLE_SYNCHRONOUS_SEND,
    ROLE_RECEIVE,
    ROLE_EXCHANGE,
    ROLE_PROBE,
    ROLE_START,
    ROLE_COMPLETE,
    ROLE_CANCEL,
    ROLE_FREE_REQUEST,
    ROLE_INIT,
    ROLE_FINALIZE,
    ROLE_DUPLICATE,
    ROLE_DIVIDE,       /* every rank of the old communicator calls it */
    ROLE_FOREIGN_COMM, /* it makes a communicator that gets no identity */
    ROLE_FREE_COMM,
    /* Blocking collectives. */
    ROLE_BARRIER,
    ROLE_ALL_TO_ALL,
    ROLE_UNEVEN_ALL_TO_ALL, /* a rank need not hear from every other */
    ROLE_BROADCAST,
    ROLE_REDUCE,
    ROLES,
};

#define COLLECTIVE_ROLES (ROLES - ROLE_BARRIER)

struct meaning {
    enum role role;
    bool makes_request, is_persistent;
};

struct meaning meaning__of(const char *mpi_routine);
