/* A process's calls, one by one with their times, in the order in which they ended. Times count
 * from the start of its capture. */
#pragma once

#include "profile/profile.h"
#include "trace_maps.h"

/* A call, or with TRACE_REQUEST a request of its thread's last call. Saved profiles hold the fields
 * in this order. Ranks are those of the communicator, or an enum mpi_partner. */
struct trace_event {
    int64_t site; /* index into trace.sites */
    int64_t start_ns, ns;
    int64_t request;            /* that it makes, or the handle that it frees or cancels */
    int64_t peer, tag, bytes;   /* of a send; or the root. Bytes are negative if unknown or none */
    int64_t source, source_tag; /* of a receive: from its status if that was read, else as asked */
    int64_t comm, flags, tid;
    int64_t new_comm, new_rank, new_size;
    int64_t new_leader; /* the world rank of its rank 0 */
};

/* About two years: far from any overflow in sums of times. */
#define TRACE_LATEST_NS ((int64_t)1 << 56)

struct trace_site {
    uint32_t routine;
    uint32_t place; /* PROFILE_NONE if unknown */
};

/* Calls that were counted, but are not among the events. */
struct trace_loss {
    int tid; /* 0 for several */
    uint64_t calls, from_ns, to_ns;
    bool has_mpi;
    uint64_t mpi_from_ns;
};

struct trace {
    GArray *sites;     /* struct trace_site */
    GArray *losses;    /* struct trace_loss */
    GPtrArray *chunks; /* GString: events as text */
    struct trace_coder *coder;
};

/* The process's own, which is added if it has none. */
struct trace *process__trace(struct process *process);

/* The caller owns the copy. Both take NULL. */
struct trace *trace__copy(const struct trace *trace);
void trace__free(struct trace *trace);

uint32_t trace__add_site(struct trace *trace, uint32_t routine, uint32_t place);

/* Once there are very many, it is joined to the last. */
void trace__add_loss(struct trace *trace, const struct trace_loss *loss);

/* Returns the bytes of memory that this took. */
size_t trace__add_event(struct trace *trace, const struct trace_event *event);

/* Adds a copy of a chunk from a file. False if it is not valid. */
bool trace__add_chunk(struct trace *trace, const char *text);

typedef void trace_visitor(void *context, const struct trace_event *event);
void trace__each(const struct trace *trace, trace_visitor *visit, void *context);

bool profile__has_trace(const struct profile *profile);
uint64_t profile__untraced_calls(const struct profile *profile);
