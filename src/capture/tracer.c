#include "capture/tracer.h"

#include "capture/callers.h"
#include "profile/amount.h"
#include "profile/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <peak.skel.h>
#include <unistd.h>

#define SOME_RECORDS 4096

/* What a site takes in the trace, the profile's places and the cache. */
#define SITE_BYTES 256

struct known_site {
    uint64_t address;
    uint32_t routine, index;
};

/* A process's sites, for as long as its code stays the same. */
struct site_cache {
    GHashTable *sites;
    uint32_t execs, mappings;
};

struct tracer {
    struct scope *scope;
    struct ring_buffer *ring;
    GHashTable *caches; /* pid -> struct site_cache */
    uint64_t bytes, limit_bytes, full_ns;
    uint64_t stray_calls; /* lost, with no trace to note that in */
    unsigned allowance;   /* of records, in this reading */
};

static struct peak_bpf *object_of(const struct tracer *tracer)
{
    return tracer->scope->collector.kernel->object;
}

static uint64_t since_start(const struct tracer *tracer, uint64_t time_ns)
{
    return amount__less(time_ns, tracer->scope->collector.kernel->control->start_ns);
}

static guint hash_site(gconstpointer key)
{
    const struct known_site *site = key;

    return site->address * 31 + site->routine;
}

static gboolean same_site(gconstpointer left, gconstpointer right)
{
    const struct known_site *one = left, *other = right;

    return one->address == other->address && one->routine == other->routine;
}

static void free_cache(gpointer cache)
{
    g_hash_table_unref(((struct site_cache *)cache)->sites);
    g_free(cache);
}

static GHashTable *sites_of(struct tracer *tracer, const struct tracked *process)
{
    struct site_cache *cache = g_hash_table_lookup(tracer->caches, GINT_TO_POINTER(process->pid));

    if (!cache || cache->execs != process->execs || cache->mappings != process->mappings->len) {
        cache = g_new(struct site_cache, 1);
        *cache = (struct site_cache){g_hash_table_new_full(hash_site, same_site, g_free, NULL),
                                     process->execs, process->mappings->len};
        g_hash_table_insert(tracer->caches, GINT_TO_POINTER(process->pid), cache);
    }
    return cache->sites;
}

/* PROFILE_NONE if the routine is known no more. */
static uint32_t site_of(struct tracer *tracer, const struct tracked *process,
                        const struct trace_record *record)
{
    struct collector *collector = &tracer->scope->collector;
    struct known_site site = {record->return_address, record->routine, 0};
    GHashTable *sites = sites_of(tracer, process);
    const struct known_site *known = g_hash_table_lookup(sites, &site);

    if (known)
        return known->index;

    const struct target_routine *routine = catalog__routine(collector->catalog, record->routine);
    if (!routine)
        return PROFILE_NONE;
    site.index = trace__add_site(process__trace(process->record),
                                 routine__index(routine, collector->profile),
                                 callers__place(collector, process, site.address));
    g_hash_table_add(sites, g_memdup2(&site, sizeof(site)));
    tracer->bytes += SITE_BYTES;
    return site.index;
}

/* At the size limit, a thread's calls go missing one after another. */
static bool extend_last_loss(struct trace *trace, const struct trace_loss *loss, uint64_t full_ns)
{
    struct trace_loss *last = trace->losses->len ? &g_array_index(trace->losses, struct trace_loss,
                                                                  trace->losses->len - 1)
                                                 : NULL;

    if (!last || last->to_ns < full_ns || last->tid != loss->tid || last->from_ns > loss->from_ns ||
        (loss->has_mpi && (!last->has_mpi || last->mpi_from_ns > loss->mpi_from_ns)))
        return false;
    last->calls += loss->calls;
    last->to_ns = MAX(last->to_ns, loss->to_ns);
    return true;
}

static void take_losses(struct tracer *tracer, const struct tracked *process, uint32_t tid,
                        const struct trace_losses *losses)
{
    struct trace_loss loss = {
        .tid = (int)tid,
        .calls = losses->calls,
        .from_ns = since_start(tracer, losses->from_ns),
        .to_ns = since_start(tracer, losses->to_ns),
        .has_mpi = losses->mpi_from_ns,
        .mpi_from_ns = since_start(tracer, losses->mpi_from_ns),
    };

    if (!process || (tracer->full_ns && !process->record->trace)) {
        tracer->stray_calls += loss.calls;
    } else if (!tracer->full_ns ||
               !extend_last_loss(process->record->trace, &loss, tracer->full_ns)) {
        tracer->bytes += process->record->trace ? 0 : SITE_BYTES;
        trace__add_loss(process__trace(process->record), &loss);
    }
}

static struct trace_event event_of(const struct tracer *tracer, const struct trace_record *record,
                                   bool is_mpi)
{
    struct trace_event event = {
        .start_ns = (int64_t)since_start(tracer, record->start_ns),
        .ns = (int64_t)amount__less(record->end_ns, record->start_ns),
        .tid = record->tid,
        .flags = record->flags,
    };

    if (!is_mpi)
        return event;
    event.request = (int64_t)record->request;
    event.peer = record->peer;
    event.tag = record->tag;
    event.bytes = record->bytes;
    event.source = record->source;
    event.source_tag = record->source_tag;
    event.comm = (int64_t)record->comm;
    event.new_comm = (int64_t)record->new_comm;
    event.new_rank = record->new_rank;
    event.new_size = record->new_size;
    event.new_leader = record->new_leader;
    return event;
}

static void take_call(struct tracer *tracer, const struct tracked *process,
                      const struct trace_record *record, bool is_mpi)
{
    uint32_t site = process && !tracer->full_ns ? site_of(tracer, process, record) : PROFILE_NONE;

    if (site == PROFILE_NONE) {
        take_losses(tracer, process, record->tid,
                    &(struct trace_losses){!(record->flags & TRACE_REQUEST), record->start_ns,
                                           record->end_ns, is_mpi ? record->start_ns : 0});
        return;
    }

    struct trace_event event = event_of(tracer, record, is_mpi);
    event.site = site;
    tracer->bytes += trace__add_event(process->record->trace, &event);
    if (tracer->bytes >= tracer->limit_bytes) {
        tracer->full_ns = MAX(since_start(tracer, record->end_ns), 1);
        object_of(tracer)->bss->trace_is_open = false;
    }
}

/* A negative result ends the reading, and the record still counts as read. */
static int on_record(void *context, void *data, size_t size)
{
    struct tracer *tracer = context;
    const struct trace_record *record = data;
    const struct tracked *process = scope__find(tracer->scope, (int)record->pid);

    if (record->routine)
        take_call(tracer, process, record, size > PLAIN_RECORD_SIZE);
    else
        take_losses(tracer, process, record->tid, &((struct trace_loss_record *)data)->losses);
    return --tracer->allowance ? 0 : -EAGAIN;
}

struct tracer *tracer__new(struct scope *scope, uint32_t limit_mib, GError **error)
{
    struct tracer *tracer = g_new0(struct tracer, 1);

    tracer->scope = scope;
    tracer->limit_bytes = (uint64_t)limit_mib << 20;
    tracer->caches = g_hash_table_new_full(NULL, NULL, NULL, free_cache);
    tracer->ring = ring_buffer__new(tracer__fd(tracer), on_record, tracer, NULL);
    object_of(tracer)->bss->trace_is_open = tracer->ring;
    if (tracer->ring)
        return tracer;
    error__fail(error, "cannot map the trace's ring buffer: %s; leave out --trace",
                g_strerror(errno));
    tracer__free(tracer);
    return NULL;
}

void tracer__free(struct tracer *tracer)
{
    if (!tracer)
        return;
    ring_buffer__free(tracer->ring);
    g_hash_table_unref(tracer->caches);
    g_free(tracer);
}

int tracer__fd(const struct tracer *tracer)
{
    return bpf_map__fd(object_of(tracer)->maps.trace_ring);
}

static bool read_records(struct tracer *tracer, unsigned most)
{
    if (!tracer)
        return false;
    tracer->allowance = most;
    return ring_buffer__consume(tracer->ring) == -EAGAIN;
}

bool tracer__read_some(struct tracer *tracer)
{
    return read_records(tracer, SOME_RECORDS);
}

void tracer__drain(struct tracer *tracer)
{
    read_records(tracer, TRACE_RING_BYTES / PLAIN_RECORD_SIZE);
}

void tracer__collect_thread(struct tracer *tracer, const struct harvest *harvest)
{
    const struct thread_summary *thread = harvest->summary;

    if (tracer && !harvest->goes_on && thread->trace_losses.from_ns)
        take_losses(tracer, harvest->process, thread->id.tid, &thread->trace_losses);
}

void tracer__forget(struct tracer *tracer, int pid)
{
    if (tracer)
        g_hash_table_remove(tracer->caches, GINT_TO_POINTER(pid));
}

void tracer__finish(struct tracer *tracer)
{
    if (!tracer)
        return;

    const struct collector *collector = &tracer->scope->collector;
    uint64_t lost = tracer->stray_calls + profile__untraced_calls(collector->profile);
    if (tracer->full_ns)
        g_ptr_array_add(
            collector->run->notes,
            g_strdup_printf("The trace reached its limit of %" PRIu64
                            " MiB after %.1f s, and lacks %" PRIu64 " calls; raise --trace-size.",
                            tracer->limit_bytes >> 20, (double)tracer->full_ns / 1e9, lost));
    else if (lost)
        g_ptr_array_add(collector->run->notes,
                        g_strdup_printf("The trace lacks %" PRIu64 " of the counted calls: they "
                                        "were not timed, or came faster than they could be stored.",
                                        lost));
}
