/* A profile's trace in the Trace Event format, which Perfetto opens. */
#include "advice/clocks.h"
#include "base/clock.h"
#include "profile/calls.h"
#include "report/formats.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

/* A time t of a run is shown at offset + rate * t. */
struct placement {
    double offset_ns, rate;
    bool is_fitted;
};

struct writer {
    FILE *out;
    const struct profile *profile;
    struct placement *placements; /* by run */
    GHashTable *pids;             /* struct process -> what it goes by */
    uint64_t events, arrows;
    /* Of the process that is being written: */
    const struct process *process;
    GPtrArray *heads; /* char *: what all events of a site start with */
};

bool trace_events__check(const struct summary *summary, GError **error)
{
    return profile__has_trace(summary->profile) ||
           error__fail(error, "the profile holds no trace, which a timeline needs; profile again "
                              "with --trace");
}

/* The caller frees the result with free. */
static char *quote(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ?: "", -1);
    json_t *string = json_string(valid);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);

    json_decref(string);
    return quoted;
}

static int64_t shown_ns(const struct writer *writer, const struct process *process, int64_t time_ns)
{
    const struct placement *placement = &writer->placements[process->run];

    return llround(
        CLAMP(placement->offset_ns + placement->rate * (double)time_ns, 0, (double)NEVER));
}

static void put_time(const struct writer *writer, const char *key, int64_t ns)
{
    fprintf(writer->out, ",\"%s\":%" PRId64 ".%03d", key, ns / 1000, (int)(ns % 1000));
}

static void open_event(struct writer *writer, const struct process *process, int64_t tid,
                       char phase)
{
    fprintf(writer->out, "%s\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%" PRId64,
            writer->events++ ? "," : "", phase,
            GPOINTER_TO_INT(g_hash_table_lookup(writer->pids, process)), tid);
}

static void put_call(void *context, const struct trace_event *event)
{
    struct writer *writer = context;
    int64_t start_ns = shown_ns(writer, writer->process, event->start_ns);

    if (event->flags & TRACE_REQUEST)
        return;
    open_event(writer, writer->process, event->tid, 'X');
    put_time(writer, "ts", start_ns);
    put_time(writer, "dur",
             shown_ns(writer, writer->process, event->start_ns + event->ns) - start_ns);
    fputs(writer->heads->pdata[event->site], writer->out);
    if (event->bytes > 0)
        fprintf(writer->out, ",\"bytes\":%" PRId64, event->bytes);
    fputs("}}", writer->out);
}

/* The caller owns the result, which leaves "args" open. */
static char *describe_site(const struct profile *profile, const struct trace_site *site)
{
    const struct routine *routine = profile->routines->pdata[site->routine];
    g_autofree char *where = site->place == PROFILE_NONE
                                 ? g_strdup("unknown")
                                 : place__describe(profile->places->pdata[site->place], profile);
    g_autofree char *name = quote(routine->name), *caller = quote(where);
    g_autofree char *group = quote(routine->group ?: "other");

    return g_strdup_printf(",\"name\":%s,\"cat\":%s,\"args\":{\"caller\":%s", name, group, caller);
}

static void put_name(struct writer *writer, const struct process *process)
{
    g_autofree char *rank = process->rank < 0 ? NULL : g_strdup_printf("rank %d: ", process->rank);
    g_autofree char *text = g_strdup_printf("%s%s (pid %d on %s)", rank ?: "", process->comm ?: "",
                                            process->pid, process->host ?: "unknown");
    g_autofree char *name = quote(text);

    open_event(writer, process, 0, 'M');
    fprintf(writer->out, ",\"name\":\"process_name\",\"args\":{\"name\":%s}}", name);
}

/* A mark on the process, since a slice could cut across those of its threads. */
static void put_mark(struct writer *writer, uint64_t time_ns, const char *text)
{
    g_autofree char *name = quote(text);

    open_event(writer, writer->process, 0, 'i');
    put_time(writer, "ts",
             shown_ns(writer, writer->process, (int64_t)MIN(time_ns, (uint64_t)TRACE_LATEST_NS)));
    fprintf(writer->out, ",\"s\":\"p\",\"cat\":\"gap\",\"name\":%s}", name);
}

static void put_gaps(struct writer *writer, const struct process *process)
{
    for (guint i = 0; i < process->trace->losses->len; i++) {
        const struct trace_loss *loss =
            &g_array_index(process->trace->losses, struct trace_loss, i);
        g_autofree char *text =
            g_strdup_printf("%" PRIu64 " calls not traced in the next %.6f s", loss->calls,
                            (double)(loss->to_ns - MIN(loss->from_ns, loss->to_ns)) / SECOND);

        put_mark(writer, loss->from_ns, text);
    }
    for (guint i = 0; i < process->gaps->len; i++) {
        const struct gap *gap = &g_array_index(process->gaps, struct gap, i);
        const struct routine *routine =
            gap->routine == PROFILE_NONE ? NULL : writer->profile->routines->pdata[gap->routine];
        g_autofree char *text =
            g_strdup_printf("%s not seen for %.6f s in all (%s)", routine ? routine->name : "calls",
                            (double)gap->length_ns / SECOND, gap_reason__name(gap->reason));

        put_mark(writer, gap->from_ns, text);
    }
}

static void put_process(struct writer *writer, const struct process *process)
{
    const GArray *sites = process->trace->sites;
    g_autoptr(GPtrArray) heads = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < sites->len; i++)
        g_ptr_array_add(
            heads, describe_site(writer->profile, &g_array_index(sites, struct trace_site, i)));
    writer->process = process;
    writer->heads = heads;
    put_name(writer, process);
    trace__each(process->trace, put_call, writer);
    put_gaps(writer, process);
}

/* It belongs to the slice that is open at its time, and an arrow must start before it ends. */
static void put_arrow_end(struct writer *writer, const struct world *world,
                          const struct operation *operation, bool is_start)
{
    const struct process *process = RANK_AT(world, operation->rank)->process;
    const struct step *step = STEP_AT(world, is_start ? operation->posted : operation->done);
    int64_t from_ns = shown_ns(writer, process, step->start_ns);
    int64_t to_ns = shown_ns(writer, process, step->end_ns), inside_ns = to_ns - from_ns > 1;

    open_event(writer, process, step->tid, is_start ? 's' : 'f');
    put_time(writer, "ts", is_start ? from_ns + inside_ns : to_ns - inside_ns);
    fprintf(writer->out, ",\"name\":\"message\",\"cat\":\"MPI\",\"id\":%" PRIu64 "%s}",
            writer->arrows, is_start ? "" : ",\"bp\":\"e\"");
}

static void put_arrows(struct writer *writer, const struct world *world)
{
    for (guint i = 0; i < world->operations->len; i++) {
        const struct operation *receive = OPERATION_AT(world, i);

        if (receive->role != ROLE_RECEIVE || receive->match == NO_INDEX)
            continue;
        writer->arrows++;
        put_arrow_end(writer, world, OPERATION_AT(world, receive->match), true);
        put_arrow_end(writer, world, receive, false);
    }
}

static void follow_clocks(struct placement *placements, const struct world *world)
{
    for (guint i = 0; i < world->ranks->len; i++) {
        struct placement *first = &placements[RANK_AT(world, 0)->process->run];
        struct placement *own = &placements[RANK_AT(world, i)->process->run];
        const int64_t far_ns = 1000 * SECOND;

        first->is_fitted = true;
        if (own->is_fitted || clocks__doubt(world, i, 0) == NEVER)
            continue;

        double at_start = (double)clocks__convert(world, i, 0, 0);
        double rate = ((double)clocks__convert(world, i, far_ns, 0) - at_start) / (double)far_ns;
        *own =
            (struct placement){first->offset_ns + first->rate * at_start, first->rate * rate, true};
    }
}

/* By their messages where there are any, and else by the second in which each run started. The
 * caller owns the array. */
static struct placement *place_runs(const struct profile *profile, const GPtrArray *worlds)
{
    guint count = MAX(profile->runs->len, 1);
    struct placement *placements = g_new(struct placement, count);
    struct run *const *runs = (struct run *const *)profile->runs->pdata;
    double earliest_ns = 0;

    for (guint i = 0; i < count; i++)
        placements[i] = (struct placement){
            i ? ((double)runs[i]->started - (double)runs[0]->started) * SECOND : 0, 1, false};
    for (guint i = 0; i < worlds->len; i++)
        follow_clocks(placements, worlds->pdata[i]);
    for (guint i = 0; i < count; i++)
        earliest_ns = fmin(earliest_ns, placements[i].offset_ns);
    for (guint i = 0; i < count; i++)
        placements[i].offset_ns -= earliest_ns;
    return placements;
}

void trace_events__write(const struct summary *summary, const struct report_options *options,
                         FILE *out)
{
    const struct profile *profile = summary->profile;
    g_autoptr(GPtrArray) launches = mpi_launches__find(profile);
    g_autoptr(GPtrArray) worlds = g_ptr_array_new_with_free_func((GDestroyNotify)world__free);
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);

    (void)options;
    for (guint i = 0; i < launches->len; i++)
        g_ptr_array_add(worlds, world__new(profile, launches->pdata[i]));

    g_autofree struct placement *placements = place_runs(profile, worlds);
    struct writer writer = {out, profile, placements, .pids = pids};
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", out);
    for (guint i = 0; i < profile->processes->len; i++) {
        struct process *process = profile->processes->pdata[i];

        /* Two nodes may use the same pid. */
        g_hash_table_insert(pids, process,
                            GINT_TO_POINTER(profile->runs->len > 1 ? (int)i + 1 : process->pid));
        if (process->trace)
            put_process(&writer, process);
    }
    for (guint i = 0; i < worlds->len; i++)
        put_arrows(&writer, worlds->pdata[i]);
    fputs("\n]}\n", out);
}
