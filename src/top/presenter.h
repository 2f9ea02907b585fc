/* The thread that shows snapshots, on the screen or as plain text. It does all that can block. It
 * shares no lock with the capture's thread, which only sends it orders. */
#pragma once

#include "top/rows.h"

enum order_kind {
    ORDER_SHOW,    /* the snapshot, which is only lent; answered when it is no longer needed */
    ORDER_FINISH,  /* the same for the last one, which may be NULL; the thread then ends */
    ORDER_RELEASE, /* give the terminal back; answered when that is done */
    ORDER_RESUME,
    ORDER_QUIT, /* only as an answer: the user has quit, or the output is gone */
};

/* An answer is the order, sent back. */
struct order {
    enum order_kind kind;
    struct snapshot *snapshot;
};

struct presenter_setup {
    int socket; /* carries one struct order a message */
    struct messages *messages;
    enum view view;
    enum sort sort;
};

/* The thread's function. All signals must be blocked. Returns, in a pointer, the errno with which
 * writing failed, or 0. */
void *presenter__run(void *setup);
